import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteConnection {
    /// Removes the external files that killed saves added or gave up, and that no row names. No other file is touched.
    ///
    /// While another connection writes, or if anything fails, that is left for a later open.
    func sweepLeftovers(of files: StoreFiles, layout: Layout) {
        let folder = files.external
        guard !files.isNullDevice else { return }
        try? gatherFilesBesideLink(into: folder)
        guard !PendingFiles.paths(in: folder).isEmpty else { return }
        try? withoutWaiting {
            let claimed = try transaction(forWriting: true) { try claimNotes(in: folder) }
            guard !claimed.isEmpty else { return }
            try transaction(forWriting: true) {
                // Another model may not know all the columns that name files.
                guard try metadata().entityHashes == layout.schema.entityHashes else { return }
                let needed = try externalNames(in: layout)
                for (note, names) in claimed where folder.release(Set(names).subtracting(needed)) { note.discard() }
            }
        }
    }

    /// Moves the files that were put beside a link to the store's own folder, where its other names find them too.
    private func gatherFilesBesideLink(into folder: ExternalFolder) throws {
        guard let former = folder.besideLink else { return }
        try withoutWaiting {
            try transaction(forWriting: true) {
                let names = try externalNames().filter(former.contains)
                for name in names { try folder.adopt(name, from: former) }
                if !names.isEmpty { try folder.synchronize() }
                former.release(names)
                former.removeIfEmpty()
            }
        }
    }

    /// Locks the notes that killed saves have left. Once this transaction commits, crash recovery can no longer apply
    /// those saves.
    private func claimNotes(in folder: ExternalFolder) throws -> [(note: PendingFiles, names: [String])] {
        let identifier = try metadata().identifier
        let claimed = PendingFiles.paths(in: folder).compactMap(PendingFiles.init(claiming:)).compactMap { note in
            note.names(forStore: identifier).map { (note: note, names: $0) }
        }
        if !claimed.isEmpty { try displaceFailedCommit() }
        return claimed
    }
}
