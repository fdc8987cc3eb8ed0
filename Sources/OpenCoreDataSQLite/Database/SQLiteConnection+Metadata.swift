import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLiteConnection {
    /// The version of Apple's framework whose layout new stores follow.
    private static let frameworkVersion: Int = 1526

    /// Reads the file's header, which makes SQLite check the file and open its log.
    func touch() throws { _ = try schemaVersion() }

    func schemaVersion() throws -> Int64 { try integers("PRAGMA schema_version").first ?? 0 }

    func isEmpty() throws -> Bool { try integers("SELECT 1 FROM sqlite_master LIMIT 1").isEmpty }

    func requireStore() throws {
        for table in (needsMetadata ? ["Z_METADATA"] : []) + ["Z_PRIMARYKEY"] where try !hasTable(table) {
            throw ErrorCode.fileReadCorrupt.error(
                file: url, "This SQLite database is not a Core Data store: it has no table \(table).")
        }
    }

    func metadata() throws -> StoreMetadata {
        let isThere = try needsMetadata || hasTable("Z_METADATA")
        let row = isThere ? try values(StoreMetadata.selection.sql, as: StoreMetadata.selection.kinds).first : nil
        if !needsMetadata, (try? StoreMetadata(stored: row, type: StoreMetadata.sqliteType)) == nil {
            return StoreMetadata([StoreMetadata.identifierKey: row?[0].string ?? ""])
        }
        let stored = try naming(url) { try StoreMetadata(stored: row, type: StoreMetadata.sqliteType) }
        let cache = stored.format == 1 ? try modelCache() : nil
        return try naming(url) { try stored.withCurrentHashes { cache } }
    }

    func setMetadata(_ metadata: StoreMetadata) throws { try write(self.metadata().updated(with: metadata)) }

    func setFormerVersions(_ checksums: [String]) throws {
        var metadata = try metadata()
        metadata.formerVersions = checksums
        try write(metadata)
    }

    func cachedModel() throws -> ModelDefinition? {
        try modelCache().map { cache in try naming(url) { try ModelDefinition(modelCache: cache) } }
    }

    private func modelCache() throws -> Data? {
        guard try hasTable("Z_MODELCACHE"),
            case .bytes(let data)? = try values("SELECT Z_CONTENT FROM Z_MODELCACHE", as: [.bytes]).first?.first
        else { return nil }
        return data.isEmpty ? nil : data
    }

    /// Makes an empty database a store. Another process may be doing the same, so it looks again under the lock.
    func initializeIfEmpty(schema: Schema, pragmas: Pragmas, lineage: ModelLineage = ModelLineage()) throws {
        guard try isEmpty() else { return }
        let statements = try Layout(predicting: schema).creationStatements(in: SQLiteDialect())
        try pragmas.apply(.creation, to: self)
        try transaction(forWriting: true) {
            guard try isEmpty() else { return }
            for statement in statements { try execute(statement) }
            try execute("CREATE TABLE Z_METADATA (Z_VERSION INTEGER PRIMARY KEY, Z_UUID VARCHAR(255), Z_PLIST BLOB)")
            try execute("INSERT INTO Z_METADATA (Z_VERSION) VALUES (1)")
            var metadata = StoreMetadata([StoreMetadata.identifierKey: UUID().uuidString])
            metadata.formerVersions = metadata.formerVersions(onceOf: schema, lineage: lineage)
            try recordModel(schema, in: metadata.values)
        }
    }

    /// Says in the metadata and the model cache that the store is of this schema. Other keys stay.
    func recordModel(_ schema: Schema, in values: [String: Any]? = nil) throws {
        try execute("CREATE TABLE IF NOT EXISTS Z_MODELCACHE (Z_CONTENT BLOB)")
        try execute("DELETE FROM Z_MODELCACHE")
        try execute("INSERT INTO Z_MODELCACHE VALUES (\(bind: .bytes(try schema.definition.modelCache())))")
        let own: [String: Any] = [
            "NSPersistenceFrameworkVersion": Self.frameworkVersion,
            "NSPersistenceMaximumFrameworkVersion": Self.frameworkVersion,
            "_NSAutoVacuumLevel": String(try integers("PRAGMA auto_vacuum").first ?? 0),
        ]
        try write(StoreMetadata((values ?? metadata().values).merging(own) { $1 }).describing(schema))
    }

    func catalog() throws -> Catalog {
        let records = try values("SELECT Z_ENT, Z_NAME, Z_SUPER FROM Z_PRIMARYKEY", as: [.integer, .text, .integer])
        var columns: [String: [String]] = [:]
        // A virtual table cannot be described without its module, and no entity lives in one.
        for table in try names(where: "type = 'table' AND rootpage > 0 AND name LIKE 'Z%'") {
            columns[table.uppercased()] = try columnNames(of: table)
        }
        return Catalog(
            entities: records.map { .init(number: $0[0].int64, name: $0[1].string, parent: $0[2].int64) },
            columns: columns, triggers: try names(where: "type = 'trigger'"), modelCache: try modelCache())
    }

    /// In upper case. Empty when there is no such table.
    func columnNames(of table: String) throws -> [String] { try declaredColumns(of: table).map { $0.uppercased() } }

    /// As they are written. Statements need these, since SQLite ignores the case of ASCII letters only.
    func declaredColumns(of table: String) throws -> [String] {
        try values("PRAGMA table_info(\(name: table))", as: [.integer, .text]).map { $0[1].string }
    }

    func hasTable(_ name: String) throws -> Bool {
        try !names(where: "type = 'table' AND name = \(bind: .text(name))").isEmpty
    }

    func names(where test: SQL) throws -> [String] {
        try values("SELECT name FROM sqlite_master WHERE \(test)", as: [.text]).map { $0[0].string }
    }

    func write(_ metadata: StoreMetadata) throws {
        try execute(naming(url) { try metadata.update(type: StoreMetadata.sqliteType) })
    }
}

/// Adds the file to the errors of code that does not know it.
func naming<Result>(_ url: URL, _ body: () throws -> Result) throws -> Result {
    do {
        return try body()
    } catch let error as NSError {
        throw (ErrorCode(rawValue: error.code) ?? .storeOpen).error(file: url, error.localizedDescription)
    }
}

extension StoreMetadata {
    fileprivate static let sqliteType: String = "SQLite"
}

extension Value {
    /// Empty for anything but text.
    var string: String {
        guard case .text(let text) = self else { return "" }
        return text
    }

    /// 0 for anything but an integer.
    var int64: Int64 {
        guard case .integer(let integer) = self else { return 0 }
        return integer
    }
}
