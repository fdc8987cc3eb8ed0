import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A store that is filled in a hidden folder, and gets its name only when it is whole. If a store has that name already,
/// the draft starts as a copy of it.
///
/// Until it is finished it has no triggers and enforces no uniqueness constraint, so that it can hold half-filled rows.
/// The folder goes when this is released.
package final class DraftStore {
    /// The store that is being added to, as it was when it was copied.
    private struct Original {
        let connection: SQLiteConnection
        let dataVersion: Int64

        var hasNoNewCommit: Bool { get throws { try connection.dataVersion() == dataVersion } }
    }

    /// The pragmas to fill it with. A draft that is interrupted is thrown away, so it need not survive a crash.
    package static let pragmas: [String: String] = [
        "journal_mode": "memory", "synchronous": "off", "locking_mode": "normal",
    ]

    package let url: URL
    private let folder: DraftFolder
    private let target: StoreFiles
    /// Nil to leave them to the umask.
    private let permissions: FilePermissions?
    private let schema: Schema
    private let options: SQLiteOptions
    /// The statements that put the unique indexes and the triggers back.
    private var restoration: [SQL] = []
    private var original: Original?

    /// - Parameter source: The store that the data comes from, whose permissions a new store gets.
    /// - Throws: An error when the destination is neither empty nor a store of this schema, or cannot be written.
    package init(for destination: URL, from source: URL? = nil, schema: Schema, options: SQLiteOptions) throws {
        (target, self.schema, self.options) = (StoreFiles(destination), schema, options)
        permissions = target.permissions(forCopyOf: source.flatMap { FilePermissions(of: $0.path) }, options: options)
        let isTaken = try target.hasContent()
        try target.requireFolder()
        folder = try DraftFolder(for: target)
        url = folder.url.appendingPathComponent("Draft.sqlite")
        if let permissions { StoreFiles(url).reserve(with: permissions) }
        if isTaken { try copyOriginal() }
        let connection = try connect()
        try connection.initializeIfEmpty(schema: schema, pragmas: Pragmas(options, store: destination))
        try relax(connection)
    }

    /// Puts the constraints and triggers back. The store must have been closed.
    ///
    /// - Throws: `SaveConflict.uniqueness` when the rows break a constraint.
    package func finish() throws {
        let connection = try connect()
        do {
            for statement in restoration { try connection.execute(statement) }
        } catch let violation as UniquenessViolation {
            throw try StoreContents(of: connection, schema: schema, options: options).layout.conflict(for: violation)
        }
    }

    /// Moves the finished store and its external files to the destination, or leaves that as it was.
    package func install() throws {
        if let original { return try replace(original) }
        let draft = StoreFiles(url)
        if options.isPrivate { try draft.makePrivate() }
        try StoreFiles.synchronize(url)
        let hadFolder = FileManager.default.fileExists(atPath: target.external.support.path)
        let names = try draft.external.names()
        do {
            let external = ExternalFolder(of: target, permissions: draft.permissions)
            for name in names { try external.adopt(name, from: draft.external) }
            if !names.isEmpty { try target.external.synchronize() }
            if target.status?.size == 0 { try target.removeDatabase() }
            try target.install(draft)
        } catch {
            target.external.remove(names)
            if !hadFolder { target.external.removeIfEmpty() }
            throw error
        }
    }

    private func copyOriginal() throws {
        try ReaderPool.inspect(target, options: options) {
            _ = try StoreContents(of: $0, schema: schema, options: options)
        }
        let connection = try SQLiteConnection(target.url, access: .readWrite, options: options)
        original = Original(connection: connection, dataVersion: try connection.dataVersion())
        try SQLiteFile.replace(at: url, withStoreAt: target.url, sourceKey: options.key, options: options)
    }

    private func replace(_ original: Original) throws {
        let changed = ErrorCode.save.error(file: target.url, "Another writer has changed the store meanwhile.")
        guard try original.hasNoNewCommit else { throw changed }
        try SQLiteFile.replace(at: target.url, withStoreAt: url, sourceKey: options.key, options: options) {
            guard try original.hasNoNewCommit else { throw changed }
        }
    }

    /// A unique index stays as a plain one, since policies tend to search by it.
    private func relax(_ connection: SQLiteConnection) throws {
        let unique = "CREATE UNIQUE INDEX"
        let found = try connection.values(
            """
            SELECT type, name, sql FROM sqlite_master \
            WHERE sql LIKE \(bind: .text(unique + "%")) OR (type = 'trigger' AND name GLOB 'Z_DA_*')
            """, as: [.text, .text, .text])
        for row in found {
            guard case (.text(let type), .text(let name), .text(let definition)) = (row[0], row[1], row[2]) else {
                continue
            }
            if type == "trigger" {
                try connection.execute("DROP TRIGGER \(name: name)")
            } else {
                try connection.execute("DROP INDEX \(name: name)")
                try connection.execute(SQL(verbatim: "CREATE INDEX" + definition.dropFirst(unique.count)))
                restoration.append("DROP INDEX \(name: name)")
            }
            restoration.append(SQL(verbatim: definition))
        }
    }

    private func connect() throws -> SQLiteConnection {
        let own = SQLiteOptions(key: options.key)
        let connection = try SQLiteConnection(url, reportingAs: target.url, access: .create, options: own)
        try connection.execute("PRAGMA synchronous = OFF")
        return connection
    }
}
