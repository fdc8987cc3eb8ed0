import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

extension SQLiteFile {
    /// Makes the destination a complete copy of the source as of one moment, or leaves it as it was.
    ///
    /// The source may be open and in use. Connections to the destination can no longer save, unless the copy has
    /// the same UUID and model. A store that replaces itself changes its key, if the two differ.
    ///
    /// - Parameters:
    ///   - options: Their key is the destination's.
    ///   - confirm: Runs under the write lock of a store that is about to be overwritten, and keeps it by throwing.
    package static func replace(
        at destination: URL, withStoreAt source: URL, sourceKey: EncryptionKey? = nil, options: SQLiteOptions,
        confirm: (() throws -> Void)? = nil
    ) throws {
        let (target, origin) = (StoreFiles(destination), StoreFiles(source))
        _ = try metadata(at: source, key: sourceKey)
        _ = try Pragmas(options, store: destination)
        guard origin.status?.isSameFile(as: target.status) != true else {
            if sourceKey != options.key { try KeyChange(at: destination, from: sourceKey, options: options).run() }
            if options.isPrivate { try target.makePrivate() }
            return
        }
        let occupant = try occupant(of: target, options: options)
        try target.requireFolder()
        if options.isPrivate { try target.makePrivate() }
        let external = ExternalFolder(store: target.url, isPrivate: options.isPrivate)

        let staged = target.makeScratch()
        defer { try? staged.removeDatabase() }
        if target.isPrivate { staged.reservePrivately() }
        var obsolete = Set(try target.external.names())
        var adopted: [String] = []
        do {
            let copy = try SQLiteConnection(staged.url, reportingAs: destination, access: .create, options: options)
            try snapshot(origin, into: copy, options: options.with(sourceKey)) { name in
                obsolete.remove(name)
                if try external.adopt(name, from: origin.external) { adopted.append(name) }
            }
            try copy.execute("PRAGMA journal_mode = DELETE")
            if !adopted.isEmpty { try target.external.synchronize() }
            if occupant == .store {
                do {
                    try overwrite(target, with: copy, options: options, confirm: confirm)
                } catch  where SQLiteFailure.mayHaveCommitted(error) {
                    // The files of both versions stay.
                    adopted = []
                    throw error
                }
            } else {
                try target.removeDatabase()
                try target.install(staged)
            }
        } catch {
            target.external.remove(adopted)
            throw error
        }
        if !obsolete.isEmpty, !target.external.isShared { target.external.remove(obsolete) }
        if options.isPrivate { try target.makePrivate() }
    }

    /// Copies the database, and calls `keep` for each external file that the copy may name.
    ///
    /// Where either is encrypted, the copy gets the external values in its rows instead.
    ///
    /// - Parameter options: Their key is the source's.
    static func snapshot(
        _ origin: StoreFiles, into copy: SQLiteConnection, options: SQLiteOptions,
        progress: ((Double) throws -> Void)? = nil, keep: (String) throws -> Void
    ) throws {
        var options = options
        // Pragmas are the destination's, and one such as its page size may not go with the source's key.
        if options.key != copy.key { options.pragmas = [:] }
        let pool = ReaderPool(origin, options: options, pragmas: try Pragmas(options, store: origin.url))
        defer { pool.close() }
        try pool.read { reader in
            func begin() throws {
                try reader.execute("BEGIN")
                try reader.touch()
            }
            var isCopied = false
            func rebuild() throws {
                try copy.rebuild(from: reader, folder: origin.external, progress: progress)
                isCopied = true
            }
            try begin()
            // A file is written before the save that names it, so without the folder the copy names none.
            if origin.external.exists {
                try reader.execute("COMMIT")
                func beginAndKeepFiles() throws {
                    try begin()
                    guard options.key == nil, copy.key == nil else { return try rebuild() }
                    for name in try origin.external.names() { try keep(name) }
                }
                // A later save could delete files that the copy names, so writers wait until they are linked or read.
                if FileManager.default.isWritableFile(atPath: origin.path), origin.isInWritableFolder {
                    let locker = try SQLiteConnection(origin.url, access: .readWrite, options: options)
                    try locker.execute("BEGIN IMMEDIATE")
                    try beginAndKeepFiles()
                    try locker.execute("ROLLBACK")
                } else {
                    try beginAndKeepFiles()
                }
            } else if options.key != copy.key {
                try rebuild()
            }
            if !isCopied { try copy.load(from: reader, progress: progress) }
            try reader.execute("COMMIT")
        }
    }

    /// One transaction of the destination, so that its own log and locks make the change whole and safe.
    private static func overwrite(
        _ target: StoreFiles, with copy: SQLiteConnection, options: SQLiteOptions, confirm: (() throws -> Void)?
    ) throws {
        let connection = try SQLiteConnection(target.url, access: .readWrite, options: options)
        try connection.touch()
        try connection.checkFileIsInPlace()
        // A database with a log cannot change the size of its pages.
        if let size = try connection.integers("PRAGMA page_size").first, try copy.integers("PRAGMA page_size") != [size]
        {
            try copy.execute("PRAGMA page_size = \(literal: size)")
            try copy.execute("VACUUM")
        }
        // The log grows to the size of the store, and may hold a commit that failed.
        defer { connection.truncateLog() }
        try connection.load(from: copy, confirm: confirm)
    }
}
