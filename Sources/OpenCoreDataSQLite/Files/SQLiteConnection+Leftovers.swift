import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteConnection {
    /// Removes the external files that killed saves added or gave up, and that no row names. No other file is touched.
    ///
    /// While another connection writes, or if anything fails, that is left for a later open.
    func sweepLeftovers(of files: StoreFiles, layout: Layout) {
        let folder = files.external
        guard !files.isNullDevice, !PendingFiles.paths(in: folder).isEmpty, !folder.isShared else { return }
        try? withoutWaiting {
            let claimed = try transaction(forWriting: true) { try claimNotes(in: folder) }
            guard !claimed.isEmpty else { return }
            try transaction(forWriting: true) {
                // Another model may not know all the columns that name files.
                guard try metadata().entityHashes == layout.schema.entityHashes else { return }
                let needed = try externalNames(in: layout)
                for (note, names) in claimed {
                    folder.remove(Set(names).subtracting(needed))
                    note.discard()
                }
            }
        }
    }

    /// Once this transaction is committed, the saves that left the notes are over for good.
    private func claimNotes(in folder: ExternalFolder) throws -> [(note: PendingFiles, names: [String])] {
        let identifier = try metadata().identifier
        let claimed = PendingFiles.paths(in: folder).compactMap(PendingFiles.init(claiming:)).compactMap { note in
            note.names(forStore: identifier).map { (note: note, names: $0) }
        }
        if !claimed.isEmpty { try displaceFailedCommit() }
        return claimed
    }
}
