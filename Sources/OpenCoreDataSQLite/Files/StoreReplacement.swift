import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

/// Puts a `StagedCopy` in the place of whatever is at its destination, or leaves that as it was.
final class StoreReplacement {
    private let target: StoreFiles
    private let staged: StagedCopy
    private let copy: SQLiteConnection
    private let options: SQLiteOptions
    private let confirm: (() throws -> Void)?
    private let external: ExternalFolder
    /// The external files that the destination has gained, and those that it is about to give up.
    private var (added, obsolete): ([String], Set<String>) = ([], [])
    private var note: PendingFiles?

    /// - Parameter confirm: See `SQLiteFile.replace`.
    init(
        of target: StoreFiles, with staged: StagedCopy, copy: SQLiteConnection, options: SQLiteOptions,
        confirm: (() throws -> Void)?
    ) {
        (self.target, self.staged, self.copy, self.options, self.confirm) = (target, staged, copy, options, confirm)
        external = ExternalFolder(of: target, permissions: staged.permissions)
    }

    func run(over occupant: SQLiteFile.Occupant) throws {
        let hadFile = target.status != nil
        do {
            if occupant == .store {
                try overwrite()
            } else {
                try takeInFiles(replacing: external.ownNames { [] })
                try hadFile ? target.replace(with: staged.files) : target.install(staged.files)
            }
        } catch  where !SQLiteFailure.mayHaveCommitted(error) {
            // The commit did not happen, so the new files can go. If it may have, the files of both versions have to
            // stay.
            external.remove(added)
            note?.discard()
            throw error
        }
        if hadFile, occupant != .store { try target.synchronizeFolder() }
        if external.release(obsolete) { note?.discard() }
    }

    /// One transaction of the destination, so that its own log and locks make the change whole and safe.
    private func overwrite() throws {
        let connection = try SQLiteConnection(target.url, access: .readWrite, options: options)
        let usesLog = try connection.usesLog()
        // A database with a log cannot change the size of its pages.
        if let size = try connection.integers("PRAGMA page_size").first, try copy.integers("PRAGMA page_size") != [size]
        {
            try copy.execute("PRAGMA page_size = \(literal: size)")
            try copy.execute("VACUUM")
        }
        // The log grows to the size of the store, and may hold a commit that failed.
        defer { connection.truncateLog() }
        guard usesLog else {
            // The backup's lock would block the reader that `prepare` needs, so lock first. This lock lasts until the
            // connection closes.
            try connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            try connection.transaction(forWriting: true) { try prepare(toReplace: connection) }
            return try connection.load(from: copy)
        }
        func whileLocked() throws {
            try connection.checkFileIsInPlace()
            try prepare(toReplace: SQLiteConnection(target.url, access: .readOnly, options: options))
        }
        try connection.load(from: copy, confirm: whileLocked)
    }

    /// Runs under the destination's write lock. That may be too damaged to read, which must not stop a restore.
    private func prepare(toReplace old: SQLiteConnection) throws {
        if let confirm {
            try confirm()
        } else {
            try copy.transaction(forWriting: true) { try copy.markAsReplacement(of: old) }
        }
        try takeInFiles(replacing: external.ownNames { (try? old.externalNames()) ?? [] })
        if staged.permissions != target.permissions { try target.remove(staged.permissions.deniedRights) }
    }

    /// Moves the copy's external files to the destination. A file whose name is in use there is renamed, because the
    /// old store can delete its own file at any time, even just after a save has released the write lock.
    private func takeInFiles(replacing former: Set<String>) throws {
        let (source, names) = (staged.files.external, Set(staged.references.map(\.name)))
        let taken = names.filter(external.contains)
        let kept = confirm == nil ? [] : taken
        let newNames = Dictionary(
            uniqueKeysWithValues: names.subtracting(kept).map { ($0, taken.contains($0) ? UUID().uuidString : $0) })
        obsolete = former.subtracting(kept)
        guard !newNames.isEmpty || !obsolete.isEmpty else { return }
        try external.create()
        note = try PendingFiles(in: external, identifier: copy.metadata().identifier)
        try note?.append(obsolete.union(newNames.values))
        for (name, newName) in newNames {
            try external.move(name, from: source, as: newName)
            added.append(newName)
        }
        obsolete.subtract(added)
        try external.synchronize()
        try copy.rewrite(staged.references.filter { newNames[$0.name] ?? $0.name != $0.name }) {
            ExternalCell.reference(to: newNames[$0.name] ?? $0.name)
        }
    }
}

extension StoreMetadata {
    fileprivate static let replacementKey: String = "NSOpenCoreDataReplacementUUID"

    /// Changes whenever the store's contents are replaced. A restored backup has the same identifier and model, but a
    /// primary key may stand for another object in it, so those who had the store open must not save.
    var replacement: String? { values[Self.replacementKey] as? String }
}

extension SQLiteConnection {
    /// Object IDs outlive connections, so the keys that the old contents have used are not issued again either.
    fileprivate func markAsReplacement(of old: SQLiteConnection) throws {
        var metadata = try metadata()
        metadata.values[StoreMetadata.replacementKey] = UUID().uuidString
        try setMetadata(metadata)
        let query: SQL = "SELECT Z_NAME, Z_MAX FROM Z_PRIMARYKEY WHERE \(Layout.isModelEntity)"
        guard (try? old.metadata().identifier) == metadata.identifier,
            let counters = try? old.values(query, as: [.text, .integer])
        else { return }
        for row in counters {
            try execute(
                """
                UPDATE Z_PRIMARYKEY SET Z_MAX = \(bind: row[1]) \
                WHERE \(Layout.isModelEntity) AND Z_NAME = \(bind: row[0]) AND Z_MAX < \(bind: row[1])
                """)
        }
    }
}
