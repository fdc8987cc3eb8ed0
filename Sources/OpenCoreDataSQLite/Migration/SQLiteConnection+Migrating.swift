import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Each of these works inside a transaction that its caller holds.
extension SQLiteConnection {
    /// Opens a store to migrate it. Its journal mode stays as it is, since the migration may fail.
    static func migrating(_ files: StoreFiles, reportingAs url: URL, options: SQLiteOptions) throws -> SQLiteConnection
    {
        let connection = try SQLiteConnection(files.url, reportingAs: url, access: .readWrite, options: options)
        try Pragmas(options, store: url).applyForMigration(to: connection)
        // Otherwise renaming a table fails while a view names one that was just dropped.
        try connection.execute("PRAGMA legacy_alter_table = ON")
        try connection.addFunction("cd_to_external", argumentCount: 1) { call in
            call[0].isNull ? .null : .bytes(ExternalCell.inline(Data(call[0].bytes)))
        }
        try connection.addFunction("cd_from_external", argumentCount: 1) { call in
            let value = call[0].value(as: .external)
            guard case .external(let name) = value else { return value }
            return .bytes(try files.external.read(name))
        }
        try connection.addFunction("cd_convert", argumentCount: 3) { call in
            guard let old = AttributeType(rawValue: UInt(clamping: call[1].integer)),
                let new = AttributeType(rawValue: UInt(clamping: call[2].integer))
            else { return .null }
            // Any column can hold any class of value, and reading it as the old type could change it.
            return call[0].value(as: old == .decimal ? .decimal : .natural).converted(from: old, to: new) ?? .null
        }
        return connection
    }

    /// Makes the store one of the difference's destination.
    func migrate(_ difference: SchemaDifference, progress: (Double) throws -> Void) throws {
        let indexes = try schemaObjects(ofType: "index").map { ($0.name.uppercased(), $0.table.uppercased()) }
        let change = try LayoutChange(
            difference, catalog: catalog(), indexTables: Dictionary(indexes) { first, _ in first },
            declarations: columnDeclarations(), dialect: SQLiteDialect())
        let plans = try change.plans()
        try refuseUsesOfReassignedColumns(in: plans, from: change.old)
        let moved = plans.flatMap { plan in
            plan.linkSources.subtracting(change.old.tableNames).union([plan.origin].compactMap(\.self)).subtracting([
                plan.table.name
            ])
        }
        try replacingTables(of: change.old, with: change.new, moving: Set(moved)) {
            try change.run(on: self, progress: progress)
        }
        try recordModel(difference.destination)
    }

    /// Gives the store the objects, history and metadata of another. Tables that the model does not explain stay.
    func replaceContents(of old: Layout, with other: SQLiteConnection, layout new: Layout) throws {
        try refuseAddedColumns(in: old)
        // A mapping may take the rows of any table anywhere.
        try replacingTables(of: old, with: new, moving: Set(old.storedTableNames).subtracting(new.storedTableNames)) {
            for table in old.storedTableNames { try execute("DROP TABLE \(name: table)") }
            let tables = Set(
                new.storedTableNames + HistoryTables.names + ["Z_METADATA", "Z_MODELCACHE", DigitTable.name])
            try execute("DROP TABLE IF EXISTS \(name: DigitTable.name)")
            // The history of a store that a mapping replaces names keys that mean nothing now.
            for table in HistoryTables.names where try hasTable(table) { try execute("DELETE FROM \(name: table)") }
            for table in try other.schemaObjects(ofType: "table") where tables.contains(table.name.uppercased()) {
                try execute("DROP TABLE IF EXISTS \(name: table.name)")
                try execute(table.definition)
                try copyRows(of: table.name, from: other)
            }
            try execute("DELETE FROM Z_PRIMARYKEY WHERE \(Layout.isModelEntity)")
            try copyRows(of: "Z_PRIMARYKEY", from: other)
            for index in try other.schemaObjects(ofType: "index") where tables.contains(index.table.uppercased()) {
                try execute("DROP INDEX IF EXISTS \(name: index.name)")
                try execute(index.definition)
            }
            for statement in try historyTables().map({
                HistoryTables.additions(to: $0, for: new.schema, in: SQLiteDialect())
            }) ?? [] {
                try execute(statement)
            }
        }
    }

    /// The external files that the objects name.
    func externalNames(in layout: Layout) throws -> Set<String> {
        var names: Set<String> = []
        for attribute in layout.schema.properties where attribute.isExternal && attribute.hasCell {
            let cell: SQL = "t.\(name: layout.cell(of: attribute).column)"
            let query: SQL = """
                SELECT \(cell) FROM \(layout.table(of: attribute.owner)) t \
                WHERE LENGTH(\(cell)) < 64 AND SUBSTR(\(cell), 1, 1) = X'02'
                """
            for case .external(let name) in try values(query, as: [.external]).joined() { names.insert(name) }
        }
        return names
    }
}

/// Only a connection that migrates has the function.
extension SQLiteDialect: MigrationDialect {
    package var altersTablesInPlace: Bool { false }

    package func converted(_ cell: SQL, from old: AttributeType, to new: AttributeType) -> SQL {
        "cd_convert(\(cell), \(literal: old.rawValue), \(literal: new.rawValue))"
    }
}
