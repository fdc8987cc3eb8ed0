import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A new store that is filled in a hidden folder, and gets its name only when it is whole.
///
/// Until then it has no triggers and enforces no uniqueness constraint, so that it can hold half-filled rows. The folder
/// goes when this is released.
package final class DraftStore {
    /// The pragmas to fill it with. A draft that is interrupted is thrown away, so it need not survive a crash.
    package static let pragmas: [String: String] = [
        "journal_mode": "memory", "synchronous": "off", "locking_mode": "normal",
    ]

    package let url: URL
    private let folder: URL
    private let target: StoreFiles
    private let layout: Layout
    private let triggers: [Layout.Trigger]

    /// - Throws: An error when the destination is taken by anything but an empty file, or its folder cannot be written.
    package init(for destination: URL, schema: Schema, options: SQLiteOptions) throws {
        target = StoreFiles(destination)
        layout = try Layout(predicting: schema)
        triggers = layout.triggers(for: try Derivations(schema))
        folder = target.makeScratch().url
        url = folder.appendingPathComponent("Draft.sqlite")
        guard try !target.checkLocation() || target.status?.size == 0 else {
            throw ErrorCode.fileWriteFileExists.error(file: destination, "The file exists already.")
        }
        try target.requireFolder()
        guard mkdir(folder.path, 0o700) == 0 else { throw StoreFiles.systemError(target.path, "created") }
        let connection = try connect()
        try connection.initializeIfEmpty(schema: schema, pragmas: Pragmas(options, store: destination))
        for trigger in triggers { try connection.execute("DROP TRIGGER \(name: trigger.name)") }
        for index in layout.indexes where index.isUnique {
            try connection.execute("DROP INDEX \(name: index.name)")
            try connection.execute(index.withoutUniqueness.definition)
        }
    }

    deinit { try? FileManager.default.removeItem(at: folder) }

    /// Puts the constraints and triggers back. The store must have been closed.
    ///
    /// - Throws: `SaveConflict.uniqueness` when the rows break a constraint.
    package func finish() throws {
        let connection = try connect()
        do {
            for index in layout.indexes where index.isUnique {
                try connection.execute("DROP INDEX \(name: index.name)")
                try connection.execute(index.definition)
            }
        } catch let violation as UniquenessViolation {
            throw layout.conflict(for: violation)
        }
        for trigger in triggers { try connection.execute(trigger.definition) }
    }

    /// Moves the finished store and its external files to the destination, or leaves nothing there.
    package func install() throws {
        let draft = StoreFiles(url)
        try StoreFiles.synchronize(url)
        let hadFolder = FileManager.default.fileExists(atPath: target.external.support.path)
        let names = try draft.external.names()
        do {
            for name in names { _ = try target.external.adopt(name, from: draft.external) }
            if !names.isEmpty { try target.external.synchronize() }
            if target.status?.size == 0 { try target.removeDatabase() }
            let file = draft.status
            do {
                try target.install(draft)
            } catch  where file?.isSameFile(as: target.status) == true {
                try? target.removeDatabase()
                throw error
            }
        } catch {
            target.external.remove(names)
            // These go only when they are empty.
            if !hadFolder { for folder in [target.external.url, target.external.support] { rmdir(folder.path) } }
            throw error
        }
    }

    private func connect() throws -> SQLiteConnection {
        let connection = try SQLiteConnection(url, reportingAs: target.url, access: .create, options: SQLiteOptions())
        try connection.execute("PRAGMA synchronous = OFF")
        return connection
    }
}
