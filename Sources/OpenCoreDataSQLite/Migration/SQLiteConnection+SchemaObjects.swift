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

    /// By table, in upper case.
    func columnDeclarations() throws -> [String: [ColumnDeclaration]] {
        let tables = try schemaObjects(ofType: "table", where: "rootpage > 0 AND name LIKE 'Z%'")
        return Dictionary(tables.map { ($0.name.uppercased(), ColumnDeclaration.all(in: $0.definition.text)) }) { $1 }
    }

    /// Runs `body` with no triggers in the store, and then gives the new tables theirs. Triggers and indexes that no
    /// model explains are put back, unless their table has gone with its rows.
    ///
    /// - Parameter moved: The old tables from which rows go to a table of another name.
    /// - Throws: An error when one that an app added no longer fits.
    func replacingTables(of old: Layout, with new: Layout, moving moved: Set<String>, _ body: () throws -> Void) throws
    {
        let derivations = try Derivations(new.schema)
        let triggers = try schemaObjects(ofType: "trigger")
        let indexes = try indexes(beyond: old)
        let added =
            triggers.filter { !isCoreDatas(trigger: $0, in: old) } + indexes.filter { !$0.isCoreDatas }.map(\.index)
        if let stranded = added.first(where: { moved.contains($0.table.uppercased()) }) {
            throw ErrorCode.migration.error(
                "\(stranded.name), which is not Core Data's, is on the table \(stranded.table), whose rows move to "
                    + "another table. Drop it, migrate, and make it anew there.")
        }
        let views = try schemaObjects(ofType: "view").filter(resolves)
        for trigger in triggers { try execute("DROP TRIGGER \(name: trigger.name)") }
        try body()
        if let broken = try views.first(where: { try !resolves(view: $0) }) { throw misfit(broken, "view") }
        for trigger in new.triggers(for: derivations) { try execute(trigger.definition) }
        for index in indexes { try restore(index) }
        let stillDeriving = new.unknownTriggers(among: triggers.map(\.name), for: derivations)
        for trigger in triggers where !trigger.name.hasPrefix("Z_DA_") || stillDeriving.contains(trigger.name) {
            guard try !columnNames(of: trigger.table).isEmpty else { continue }
            try execute(trigger.definition)
            do {
                try compileTriggers(on: trigger.table)
            } catch  where SQLiteFailure.namesMissingTableOrColumn(error) {
                guard isCoreDatas(trigger: trigger, in: old) else { throw misfit(trigger, "trigger") }
                try execute("DROP TRIGGER \(name: trigger.name)")
            }
        }
    }

    /// A column's name can pass to other data, as when `ZNAME` and `ZNAME1` change places. SQL that was added by hand
    /// would then still run, on the wrong values.
    func refuseUsesOfReassignedColumns(in plans: [TablePlan], from old: Layout) throws {
        let added =
            try schemaObjects(ofType: "view") + indexes(beyond: old).filter { !$0.isCoreDatas }.map(\.index)
            + schemaObjects(ofType: "trigger").filter { !isCoreDatas(trigger: $0, in: old) }
        for object in added {
            let words = Set(object.definition.text.uppercased().split { !$0.isLetter && !$0.isNumber && $0 != "_" })
            for plan in plans where plan.origin == plan.table.name && words.contains(plan.table.name[...]) {
                let renamed = plan.formerColumns.filter { $0 != $1.name }.flatMap { [$0, $1.name] }
                let former = try columnNames(of: plan.table.name)
                for column in plan.table.columns.map(\.name)
                where renamed.contains(column) && former.contains(column) && words.contains(column[...]) {
                    throw ErrorCode.migration.error(
                        "\(object.name), which is not Core Data's, uses \(plan.table.name).\(column), and that name "
                            + "passes to another property. Drop it, migrate, and make it anew.")
                }
            }
        }
    }

    /// A mapping makes new objects under new keys, so it cannot carry over what the model does not describe.
    func refuseAddedColumns(in layout: Layout) throws {
        for table in layout.storedTableNames {
            for column in try declaredColumns(of: table) where layout.isAddedByHand(column: column, of: table) {
                let query: SQL = "SELECT 1 FROM \(name: table) t WHERE t.\(name: column) IS NOT NULL LIMIT 1"
                guard try !integers(query).isEmpty else { continue }
                throw ErrorCode.migration.error(Layout.addedColumnReason(column, of: table))
            }
        }
    }

    /// An index that the model does not explain.
    private struct OtherIndex {
        let index: SchemaObject
        /// The columns of its table that it uses, in upper case.
        let columns: [String]
        /// Whether Apple's framework may have made it for an earlier version. If so, it stays only while it fits.
        let isCoreDatas: Bool
    }

    private func indexes(beyond layout: Layout) throws -> [OtherIndex] {
        let all = try schemaObjects(ofType: "index")
        let names = Set(all.map { $0.name.uppercased() })
        return try all.compactMap { index in
            let (name, table, text) = (
                index.name.uppercased(), index.table.uppercased(), index.definition.text.uppercased()
            )
            let terms = try values("PRAGMA index_info(\(name: index.name))", as: [.integer, .integer, .text]).map {
                if case .text(let column) = $0[2] { column.uppercased() } else { "" }
            }
            let isUnique = text.hasPrefix("CREATE UNIQUE")
            let isExplained = layout.indexes.contains { own in
                // Older stores have the model's indexes under other names.
                own.name.uppercased() == name
                    || !names.contains(own.name.uppercased()) && name.hasPrefix("Z") && own.table == table
                        && own.isUnique == isUnique && own.terms.map(\.column) == terms
            }
            // A constraint keeps its name when its entity or its properties are renamed.
            let isConstraint =
                layout.hasEntityPrefix(name) && name.contains("_UNIQUE_")
                && text.filter { $0 != "\"" }.hasSuffix(
                    "(\(terms.map { $0 + " COLLATE BINARY ASC" }.joined(separator: ", ")))")
            guard !isExplained, !isConstraint else { return nil }
            let plainName = ([table] + terms).joined(separator: "_")
            let isNamedByApple =
                [plainName, "\(table)_\(terms.first ?? "")_INDEX"].contains(name) || layout.hasEntityPrefix(name)
            // SQLite would take the quoted name of a column that is gone for a string.
            let quoted = try columnNames(of: index.table).filter { text.contains(SQL(name: $0).text) }
            return OtherIndex(
                index: index, columns: terms.filter { !$0.isEmpty } + quoted, isCoreDatas: isNamedByApple && !isUnique)
        }
    }

    private func restore(_ other: OtherIndex) throws {
        let (index, columns) = (other.index, try columnNames(of: other.index.table))
        let namesakes = try schemaObjects(ofType: "index", where: "name = \(bind: .text(index.name)) COLLATE NOCASE")
        guard !columns.isEmpty, namesakes.isEmpty else { return }
        guard other.columns.allSatisfy(columns.contains) else {
            if other.isCoreDatas { return }
            throw misfit(index, "index")
        }
        do {
            try execute(index.definition)
        } catch is UniquenessViolation {
            throw ErrorCode.migrationConstraintViolation.error(
                "The migrated objects would break the unique index \(index.name), which is not Core Data's.")
        } catch  where SQLiteFailure.namesMissingTableOrColumn(error) {
            if !other.isCoreDatas { throw misfit(index, "index") }
        }
    }

    /// Apple's framework has triggers for derived attributes, counts and R-tree indexes.
    private func isCoreDatas(trigger: SchemaObject, in layout: Layout) -> Bool {
        ["Z_DA_", "Z_RT_", "ZT_"].contains(where: trigger.name.hasPrefix)
            || trigger.definition.text.contains("NSCoreData")
            || layout.hasEntityPrefix(trigger.name) && trigger.definition.text.contains("Z_RT_")
    }

    private func misfit(_ object: SchemaObject, _ type: String) -> NSError {
        ErrorCode.migration.error(
            "The \(type) \(object.name), which is not Core Data's, needs a table or column that the new model lacks. "
                + "Drop it, and migrate again.")
    }

    /// Whether the tables and columns that a view names are there.
    private func resolves(view: SchemaObject) throws -> Bool {
        do {
            try compile("SELECT * FROM \(name: view.name)")
            return true
        } catch  where SQLiteFailure.namesMissingTableOrColumn(error) {
            return false
        }
    }

    /// SQLite resolves the names in a trigger only when it prepares a statement that would run it.
    private func compileTriggers(on table: String) throws {
        let assignments: [SQL] = try declaredColumns(of: table).map { "\(name: $0) = NULL" }
        let statements: [SQL] = [
            "INSERT INTO \(name: table) DEFAULT VALUES", "UPDATE \(name: table) SET \(assignments)",
            "DELETE FROM \(name: table)",
        ]
        try statements.forEach(compile)
    }

    /// - Throws: An error for a missing table or column. Any other failure, such as a function that only Apple's framework
    ///   has, was there before.
    private func compile(_ statement: SQL) throws {
        do {
            try execute("EXPLAIN \(statement) -- \(literal: try schemaVersion())")
        } catch  where !SQLiteFailure.namesMissingTableOrColumn(error) {}
    }
}

extension Layout {
    /// Whether a name starts as those of a model's own indexes do.
    fileprivate func hasEntityPrefix(_ name: String) -> Bool {
        schema.entities.contains { name.uppercased().hasPrefix("Z_\($0.name.uppercased())_") }
    }
}
