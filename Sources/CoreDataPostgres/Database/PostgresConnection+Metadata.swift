import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

extension PostgresConnection {
    private static let storeType: String = "PostgreSQL"

    /// - Throws: An error for a store in a later format.
    func hasStore() throws -> Bool {
        guard try !storedColumns(of: ["Z_METADATA"]).isEmpty else { return false }
        guard try integers("SELECT z_version FROM z_metadata").allSatisfy({ $0 <= StoreMetadata.currentFormat }) else {
            throw address.error(.storeOpen, "The store was written by a later release of OpenCoreData.")
        }
        return true
    }

    func metadata() throws -> StoreMetadata {
        let row = try values(StoreMetadata.selection.sql, as: StoreMetadata.selection.kinds).first
        var metadata = try StoreMetadata(stored: row, type: Self.storeType)
        metadata.formerVersions = try names("SELECT '', unnest(z_former) FROM z_metadata")[""] ?? []
        return try metadata.withCurrentHashes(modelCache: modelCache)
    }

    func setMetadata(_ metadata: StoreMetadata) throws { try write(self.metadata().updated(with: metadata)) }

    /// The former versions have a column of their own.
    func write(_ metadata: StoreMetadata) throws {
        var rest = metadata
        rest.formerVersions = []
        let former = SQL(.set(metadata.formerVersions.map(Value.text)))
        try execute("\(try rest.update(type: Self.storeType)), z_former = \(former)::text[]")
    }

    func contents() throws -> ServerContents {
        guard let cache = try modelCache() else {
            throw address.error(.fileReadCorrupt, "The store's copy of its model is missing.")
        }
        return ServerContents(metadata: try metadata(), model: try ModelDefinition(modelCache: cache))
    }

    private func modelCache() throws -> Data? {
        guard case .bytes(let data)? = try values("SELECT z_content FROM z_metadata", as: [.bytes]).first?.first else {
            return nil
        }
        return data
    }

    /// The tables that a schema needs, as far as they are there, and under the names that its layout has for them.
    func catalog(expecting schema: Schema) throws -> Catalog {
        let found = try result(of: "SELECT Z_ENT, Z_SUPER, Z_NAME FROM Z_PRIMARYKEY ORDER BY Z_ENT")
        let entities: [Catalog.EntityRecord] = try (0..<found.rowCount).compactMap { row in
            guard case .text(let name) = try found.value(row, 2, as: .text) else { return nil }
            return Catalog.EntityRecord(
                number: try found.integer(row, 0), name: name, parent: try found.integer(row, 1))
        }
        var catalog = Catalog(entities: entities, columns: [:], modelCache: try modelCache())
        let tables = try Layout(expecting: schema, in: catalog).tables
        let stored = try storedColumns(of: tables.map(\.name))
        for table in tables {
            let names = Dictionary(table.columns.map { (Identifier.stored($0.name), $0.name) }) { first, _ in first }
            catalog.columns[table.name] = stored[Identifier.stored(table.name)]?.map { names[$0] ?? $0.uppercased() }
        }
        return catalog
    }

    /// The names that the store has for a schema's tables and columns, if it has them.
    func layout(expecting schema: Schema) throws -> Layout {
        try Layout(expecting: schema, in: catalog(expecting: schema))
    }

    /// The columns of those of the tables that exist, all under their stored names.
    func storedColumns(of tables: [String]) throws -> [String: [String]] {
        guard !tables.isEmpty else { return [:] }
        return try names(
            """
            SELECT c.relname, a.attname FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid \
            WHERE c.relnamespace = \(bind: .integer(session.namespace))::oid AND c.relkind IN ('r', 'p') \
            AND c.relname = ANY(\(SQL(.set(tables.map { .text(Identifier.stored($0)) })))::name[]) \
            AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum
            """)
    }

    /// Two columns of text, as the values of the second for each value of the first.
    func names(_ sql: SQL) throws -> [String: [String]] {
        try values(sql, as: [.text, .text]).reduce(into: [:]) { names, row in
            if case .text(let key) = row[0], case .text(let name) = row[1] { names[key, default: []].append(name) }
        }
    }

    /// One column of text.
    func texts(_ query: SQL) throws -> [String] { try names("SELECT '', q.* FROM (\(query)) q")[""] ?? [] }
}
