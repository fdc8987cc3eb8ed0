import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL
import OpenCoreDataSchema

/// Copies by rows, where pages cannot be copied because the keys differ.
///
/// `sqlcipher_export` would need both files on one connection, attached outside the transaction that holds the source
/// still. It also could neither report its progress nor take external values in.
extension SQLiteConnection {
    /// Fills an empty database with all that another has. The caller holds a transaction of the source.
    ///
    /// - Parameter folder: The source's external files, whose values go into the cells that name them.
    func rebuild(from source: SQLiteConnection, folder: ExternalFolder, progress: ((Double) throws -> Void)? = nil)
        throws
    {
        for name: SQL in ["auto_vacuum", "user_version", "application_id"] {
            for value in try source.integers("PRAGMA \(name)") { try execute("PRAGMA \(name) = \(literal: value)") }
        }
        let hasFiles = folder.exists
        let tables = try source.schemaObjects(ofType: "table", where: "rootpage > 0")
        // SQLite makes this table itself, and adds to it while the others are filled.
        let isCounters: (SchemaObject) -> Bool = { $0.name == "sqlite_sequence" }
        // As for VACUUM, this allows SQLite's own tables, and listing a virtual one without making its storage again.
        try execute("PRAGMA writable_schema = ON")
        defer { try? execute("PRAGMA writable_schema = OFF") }
        try transaction(forWriting: true) {
            for (position, table) in tables.filter({ !isCounters($0) }).enumerated() {
                try execute(table.definition)
                try copyRows(of: table.name, from: source) { cell in
                    guard hasFiles, let name = cell.externalName, folder.contains(name) else { return nil }
                    return .bytes(ExternalCell.inline(try folder.read(name)))
                } afterRow: {
                    try progress?(Double(position) / Double(tables.count))
                }
            }
            if try hasTable("sqlite_sequence") {
                try execute("DELETE FROM sqlite_sequence")
                try copyRows(of: "sqlite_sequence", from: source)
            }
            for index in try source.schemaObjects(ofType: "index") { try execute(index.definition) }
            let others: SQL = "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE IFNULL(rootpage, 0) = 0"
            for row in try source.values(others, as: [.text, .text, .text, .text]) {
                let cells: [SQL] = row.map { "\(bind: $0)" }
                try execute("INSERT INTO sqlite_master (type, name, tbl_name, sql, rootpage) VALUES (\(cells), 0)")
            }
        }
        try progress?(1)
    }
}

extension SQLiteValue {
    /// The file that this names if it is an external cell. No model is needed to tell, since names are UUIDs.
    fileprivate var externalName: String? {
        guard storageClass == SQLITE_BLOB, bytes.count < 64, case .external(let name) = value(as: .external) else {
            return nil
        }
        return name
    }
}
