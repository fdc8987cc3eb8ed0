import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLiteConnection {
    /// A table, index or trigger, with the statement that made it.
    struct SchemaObject {
        let name: String
        let table: String
        let definition: SQL

        /// Whether Core Data made it, going by its name.
        var isCoreDatas: Bool { name.hasPrefix("Z") }
    }

    /// Leaves out the indexes that SQLite makes by itself.
    func schemaObjects(ofType type: String, where test: SQL = "1") throws -> [SchemaObject] {
        let query: SQL = "SELECT name, tbl_name, sql FROM sqlite_master WHERE type = \(bind: .text(type)) AND \(test)"
        return try values(query, as: [.text, .text, .text]).compactMap { row in
            guard case (.text(let name), .text(let table), .text(let text)) = (row[0], row[1], row[2]) else {
                return nil
            }
            return SchemaObject(name: name, table: table, definition: SQL(verbatim: text))
        }
    }

    /// Runs `body` with no triggers in the store, and then gives the new tables theirs. Triggers and indexes that no
    /// model explains are put back where their table still exists.
    ///
    /// - Throws: An error when one that an app added no longer fits.
    func replacingTables(of old: Layout, with new: Layout, _ body: () throws -> Void) throws {
        let derivations = try Derivations(new.schema)
        let triggers = try schemaObjects(ofType: "trigger")
        let indexes = try schemaObjects(ofType: "index").filter { !$0.isCoreDatas }
        for trigger in triggers { try execute("DROP TRIGGER \(name: trigger.name)") }
        try body()
        for trigger in new.triggers(for: derivations) { try execute(trigger.definition) }

        let present = Set(try schemaObjects(ofType: "index").map(\.name))
        for index in indexes where try !present.contains(index.name) && !columnNames(of: index.table).isEmpty {
            try restoring(index, "index") { try execute(index.definition) }
        }
        let stillDeriving = new.unknownTriggers(among: triggers.map(\.name), for: derivations)
        for trigger in triggers where !trigger.name.hasPrefix("Z_DA_") || stillDeriving.contains(trigger.name) {
            guard try !columnNames(of: trigger.table).isEmpty else { continue }
            try execute(trigger.definition)
            do {
                try restoring(trigger, "trigger") { try compileTriggers(on: trigger.table) }
            } catch  where trigger.isCoreDatas {
                try execute("DROP TRIGGER \(name: trigger.name)")
            }
        }
    }

    private func restoring(_ object: SchemaObject, _ type: String, _ body: () throws -> Void) throws {
        do {
            try body()
        } catch  where SQLiteFailure.namesMissingTableOrColumn(error) {
            throw ErrorCode.migration.error(
                "The \(type) \(object.name), which is not Core Data's, needs a table or column that the new model "
                    + "lacks. Drop it, and migrate again.", userInfo: [NSUnderlyingErrorKey: error])
        }
    }

    /// SQLite resolves the names in a trigger only when it prepares a statement that would run it.
    private func compileTriggers(on table: String) throws {
        let assignments: [SQL] = try declaredColumns(of: table).map { "\(name: $0) = NULL" }
        let statements: [SQL] = [
            "INSERT INTO \(name: table) DEFAULT VALUES", "UPDATE \(name: table) SET \(assignments)",
            "DELETE FROM \(name: table)",
        ]
        for statement in statements {
            // Any other failure, such as a function that only Apple's framework has, was there before.
            do {
                try execute("EXPLAIN \(statement) -- \(literal: try schemaVersion())")
            } catch  where !SQLiteFailure.namesMissingTableOrColumn(error) {}
        }
    }
}
