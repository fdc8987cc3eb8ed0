import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// The cells that name external files. Finding them needs no model, since the names are UUIDs behind a prefix.
extension SQLiteConnection {
    struct ExternalReference {
        /// In upper case, as is the column.
        let table: String
        let column: String
        let primaryKey: Int64
        let name: String

        /// Nil if the cell is an ordinary binary attribute's, whose value only looks like a name.
        func attribute(in layout: Layout) -> Property? {
            layout.schema.properties.first {
                $0.isExternal && $0.hasCell && layout.cell(of: $0).column.uppercased() == column
                    && layout.tableNames[$0.owner].uppercased() == table
            }
        }
    }

    /// It reads every table that has a binary column.
    func externalReferences() throws -> [ExternalReference] {
        var references: [ExternalReference] = []
        for table in try schemaObjects(ofType: "table", where: "rootpage > 0 AND name LIKE 'Z%'").map(\.name) {
            let columns = try values("PRAGMA table_info(\(name: table))", as: [.integer, .text, .text])
            guard columns.contains(where: { $0[1] == .text("Z_PK") }) else { continue }
            for case .text(let column) in columns.filter({ $0[2] == .text("BLOB") }).map({ $0[1] }) {
                let query: SQL = """
                    SELECT Z_PK, \(name: column) FROM \(name: table) \
                    WHERE LENGTH(\(name: column)) < 64 AND SUBSTR(\(name: column), 1, 1) = X'02'
                    """
                for row in try values(query, as: [.integer, .external]) {
                    guard case (.integer(let key), .external(let name)) = (row[0], row[1]),
                        ExternalFolder.isFileName(name)
                    else { continue }
                    references.append(
                        ExternalReference(
                            table: table.uppercased(), column: column.uppercased(), primaryKey: key, name: name))
                }
            }
        }
        return references
    }

    func externalNames() throws -> Set<String> { Set(try externalReferences().map(\.name)) }

    /// Puts other bytes, or nil, in these cells. The objects stay what they are, so no trigger runs.
    func rewrite(_ references: [ExternalReference], with cell: (ExternalReference) throws -> Data?) throws {
        guard !references.isEmpty else { return }
        try transaction(forWriting: true) {
            let triggers = try schemaObjects(ofType: "trigger")
            for trigger in triggers { try execute("DROP TRIGGER \(name: trigger.name)") }
            for reference in references {
                let value = try cell(reference).map(Value.bytes) ?? .null
                try execute(
                    """
                    UPDATE \(name: reference.table) SET \(name: reference.column) = \(bind: value) \
                    WHERE Z_PK = \(bind: .integer(reference.primaryKey))
                    """)
            }
            for trigger in triggers { try execute(trigger.definition) }
        }
    }
}
