import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL

/// Encrypts, re-keys or decrypts a store, wholly or not at all.
///
/// A copy with the new key is made in the `MigrationFolder`, and takes the store's name in one step. Until then the store
/// is locked, and has no log that could be applied to the wrong file. `PRAGMA rekey` does only one of the three, and
/// reports no error.
package struct KeyChange {
    private let files: StoreFiles
    private let folder: MigrationFolder
    private let old: SQLiteOptions
    private let new: SQLiteOptions

    /// The caller has found that the old key opens the store, and that the new one differs.
    ///
    /// - Parameter options: They have the new key.
    package init(at url: URL, from key: EncryptionKey?, options: SQLiteOptions) {
        files = StoreFiles(url)
        folder = MigrationFolder(for: files)
        (old, new) = (options.with(key), options)
    }

    /// - Parameter progress: Is given the part that is done, and stops the change by throwing.
    /// - Throws: An error that names the cause. Unless it says otherwise, the store still has its old key.
    package func run(progress: ((Double) throws -> Void)? = nil) throws {
        guard !new.isReadOnly else {
            throw ErrorCode.fileWriteNoPermission.error(file: files.url, "A read-only store's key cannot be changed.")
        }
        let (hadLog, plainFiles) = try swap(progress: progress)
        do {
            // The old file must not come back after a loss of power, once its external files are gone.
            try files.synchronizeFolder()
            let connection = try SQLiteConnection(files.url, access: .readWrite, options: new)
            connection.tidy(files, restoringLog: hadLog)
            if old.key == nil { try remove(plainFiles) }
        } catch let error as NSError {
            throw (ErrorCode(rawValue: error.code) ?? .storeOperation).error(
                file: files.url, "The key has been changed, but clearing up failed. \(error.localizedDescription)",
                userInfo: [NSUnderlyingErrorKey: error])
        }
    }

    /// Returns whether the store had a write-ahead log, and the external files that have to go now.
    private func swap(progress: ((Double) throws -> Void)?) throws -> (hadLog: Bool, plainFiles: Set<String>) {
        let connection = try SQLiteConnection(files.url, access: .readWrite, options: old)
        let hadLog = try connection.usesLog()
        do {
            try lock(connection)
            defer { try? connection.execute("ROLLBACK") }
            let metadata = try connection.metadata()
            folder.sweep(for: metadata, isEncrypted: old.key != nil)
            let plainFiles = old.key == nil ? try plainFiles(of: connection) : []
            try folder.note(plainFiles: plainFiles, of: metadata)
            let place = try folder.makePlace()
            do {
                let copy = try SQLiteConnection(place.url, reportingAs: files.url, access: .create, options: new)
                // A copy that is interrupted is thrown away.
                try copy.execute("PRAGMA journal_mode = MEMORY")
                try copy.rebuild(from: connection, folder: files.external, progress: progress)
            }
            if new.isPrivate { try files.makePrivate() }
            try files.exchange(for: place)
            return (hadLog, plainFiles)
        } catch {
            connection.tidy(files, restoringLog: hadLog)
            throw error
        }
    }

    /// The external files that have to go once the store is encrypted.
    private func plainFiles(of connection: SQLiteConnection) throws -> Set<String> {
        let names = try files.external.ownNames(named: connection.externalNames)
        guard names.isEmpty || files.external.sharers.unneeded(among: names) == names else {
            throw ErrorCode.storeOperation.error(
                file: files.url,
                "Its external files would stay as plain text, since a store whose name differs only by extension "
                    + "shares them. Copy that store elsewhere with replacePersistentStore, and destroy it here.")
        }
        return names
    }

    private func remove(_ plainFiles: Set<String>) throws {
        let external = files.external
        external.release(plainFiles)
        if let name = plainFiles.first(where: external.contains) {
            throw ErrorCode.fileWriteNoPermission.error("The external file \(name) cannot be removed.")
        }
        if external.sharers.stores.isEmpty {
            for note in PendingFiles.paths(in: external) { try StoreFiles.remove(note) }
        }
        external.removeIfEmpty()
    }

    /// SQLite gives up the log only when no other connection has the store open.
    private func lock(_ connection: SQLiteConnection) throws {
        let deadline = Date(timeIntervalSinceNow: old.timeout)
        repeat {
            do {
                try connection.checkFileIsInPlace()
                try connection.execute("PRAGMA journal_mode = DELETE")
                try connection.execute("BEGIN EXCLUSIVE")
                try connection.checkFileIsInPlace()
                // Another connection may have brought the log back between the two.
                if try !connection.usesLog() { return }
                try connection.execute("ROLLBACK")
            } catch  where SQLiteFailure.error(error, isAnyOf: SQLITE_BUSY) {
                Thread.sleep(forTimeInterval: .random(in: 0.001...0.02))
            }
        } while Date() < deadline
        throw ErrorCode.timeout.error(
            file: files.url, "The key cannot be changed while the store is open elsewhere. Close it there first.")
    }
}

extension SQLiteConnection {
    /// Cleans up after a key change. Errors are ignored, since the next open for writing does the same work.
    fileprivate func tidy(_ files: StoreFiles, restoringLog: Bool) {
        sweepMigrationFolder(of: files)
        if restoringLog, (try? checkFileIsInPlace()) != nil { try? execute("PRAGMA journal_mode = WAL") }
    }
}
