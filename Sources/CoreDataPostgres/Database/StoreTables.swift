import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Makes, changes and drops the tables of a store, inside a transaction that holds the store exclusively.
struct StoreTables {
    let connection: PostgresConnection
    let dialect: PostgresDialect = PostgresDialect()

    init(on connection: PostgresConnection) { self.connection = connection }

    var access: StoreAccess { StoreAccess(connection: connection) }

    static func sequence(of table: String) -> String { "Z_KEYS_\(table)" }

    func create(_ schema: Schema, lineage: ModelLineage) throws {
        let layout = try Layout(predicting: schema)
        let own: [SQL] = [
            """
            CREATE TABLE z_metadata (z_version bigint PRIMARY KEY, z_uuid text, z_plist bytea, z_content bytea, \
            z_model text, z_revision bigint, z_former text[] NOT NULL DEFAULT '{}')
            """,
            "INSERT INTO z_metadata (z_version, z_revision) VALUES (\(literal: StoreMetadata.currentFormat), 0)",
            CommitMarker.definition, Self.reserveFunction,
        ]
        // Each statement is prepared before any is run, so each needs a round trip of its own.
        for statement in layout.tableStatements(in: dialect) + own { try connection.execute(statement) }
        try createSequences(for: layout.hierarchies)
        try connection.markIfDefaultStore()
        var metadata = StoreMetadata([StoreMetadata.identifierKey: UUID().uuidString])
        metadata.formerVersions = metadata.formerVersions(onceOf: schema, lineage: lineage)
        try record(schema, in: metadata)
    }

    func addHistory(for schema: Schema) throws {
        let existing = try connection.historyTables()
        let additions = HistoryTables.additions(to: existing, for: schema, in: dialect)
        for statement in additions + ["UPDATE z_metadata SET z_revision = z_revision + 1"] {
            try connection.execute(statement)
        }
        guard existing == nil else { return }
        try access.grantToWriters(HistoryTables.names)
        try access.giveToOwner(HistoryTables.names)
    }

    /// It fails, and so drops nothing, if a view or a foreign key depends on one of them.
    func drop(_ schema: Schema) throws {
        let layout = try connection.layout(expecting: schema)
        let own = ["Z_METADATA", "Z_PRIMARYKEY", "Z_RECEIPT"] + HistoryTables.names
        try connection.execute("DROP TABLE IF EXISTS \((layout.tables.map(\.name) + own).map(SQL.init(name:)))")
        for (table, _) in layout.hierarchies {
            try connection.execute("DROP SEQUENCE IF EXISTS \(name: Self.sequence(of: table))")
        }
        try connection.execute("DROP FUNCTION IF EXISTS z_reserve")
    }

    /// A sequence holds the last key that was issued.
    func createSequences(for hierarchies: [(table: String, number: Int64)]) throws {
        for (table, number) in hierarchies {
            let last = try connection.integers("SELECT Z_MAX FROM Z_PRIMARYKEY WHERE Z_ENT = \(literal: number)")
            try connection.execute(
                """
                CREATE SEQUENCE \(name: Self.sequence(of: table)) MINVALUE 0 \
                MAXVALUE \(literal: ObjectKey.numberLimit) START \(literal: last.reduce(0, max))
                """)
        }
    }

    func record(_ schema: Schema, in metadata: StoreMetadata) throws {
        try connection.write(metadata.describing(schema))
        try connection.execute(
            """
            UPDATE z_metadata SET z_content = \(bind: .bytes(try schema.definition.modelCache())), \
            z_model = \(bind: .text(UUID().uuidString)), z_revision = z_revision + 1, \
            z_version = \(literal: StoreMetadata.currentFormat)
            """)
    }

    /// Moves a sequence on by a whole block. The lock is held for this call only, so that no writer waits for another's
    /// commit, and it would outlive a failure if it were not given up by hand.
    private static var reserveFunction: SQL {
        let lock: SQL = "\(literal: StoreLock.keys.rawValue), keys::oid::integer"
        return """
            CREATE OR REPLACE FUNCTION z_reserve(keys regclass, wanted bigint, used bigint) RETURNS bigint \
            LANGUAGE plpgsql AS $$
            DECLARE last bigint;
            BEGIN
                PERFORM pg_advisory_lock(\(lock));
                EXECUTE format('SELECT last_value FROM %s', keys) INTO last;
                last := setval(keys, GREATEST(last, used) + wanted);
                PERFORM pg_advisory_unlock(\(lock));
                RETURN last;
            EXCEPTION WHEN OTHERS OR query_canceled THEN
                PERFORM pg_advisory_unlock(\(lock));
                RAISE;
            END $$
            """
    }
}

extension Layout {
    /// The table and the entity number of each root that the store has.
    var hierarchies: [(table: String, number: Int64)] {
        schema.entities.filter { $0.parent == nil && numbers[$0.index] != 0 }.map {
            (tableNames[$0.index], numbers[$0.index])
        }
    }
}
