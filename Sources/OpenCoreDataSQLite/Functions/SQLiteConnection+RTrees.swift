import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteConnection {
    /// Keeps the R-tree indexes that Apple's framework has made in step with this connection's writes. No trigger in the
    /// file does that, and that framework's searches by place would miss an object that was added or moved here.
    func maintainRTrees(of layout: Layout) throws {
        for tree in try names(where: "type = 'table' AND rootpage = 0 AND name GLOB 'Z_RT_*'") {
            let entity = layout.schema.entities.filter { tree.hasPrefix("Z_RT_\($0.name)_") }.max {
                $0.name.count < $1.name.count
            }
            // A build of SQLite without the module cannot describe the table.
            guard let entity, let bounds = try? columnNames(of: tree).dropFirst() else { continue }
            let table = layout.tableNames[entity.index]
            // Each column has a pair, as in ZLATITUDE_MIN and ZLATITUDE_MAX.
            let columns = bounds.map { String($0.dropLast(4)) }
            guard try Set(columnNames(of: table)).isSuperset(of: columns) else { continue }
            let values: [SQL] = columns.map { "NEW.\(name: $0)" }
            let numbers: [SQL] = entity.subtree.map { "\(literal: layout.numbers[$0])" }
            let tests: [SQL] = ["NEW.Z_ENT IN (\(numbers))"] + values.map { "\($0) IS NOT NULL" }
            let adding: SQL = """
                DELETE FROM \(name: tree) WHERE Z_PK = NEW.Z_PK; \
                INSERT INTO \(name: tree) SELECT NEW.Z_PK, \(values) WHERE \(tests.joined(by: " AND "));
                """
            let rules: [(event: SQL, action: SQL)] = [
                ("INSERT", adding), ("UPDATE OF \(columns.map(SQL.init(name:)))", adding),
                ("DELETE", "DELETE FROM \(name: tree) WHERE Z_PK = OLD.Z_PK;"),
            ]
            for (number, (event, action)) in rules.enumerated() {
                let name: SQL = "\(name: "\(tree)_\(number)")"
                try execute("CREATE TEMP TRIGGER \(name) AFTER \(event) ON main.\(name: table) BEGIN \(action) END")
            }
        }
    }
}
