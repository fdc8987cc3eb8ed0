import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// What was added to a store's tables by hand: indexes, constraints, triggers, grants, row security and publications.
///
/// A migration alters tables in place, which keeps all that. This type sees to the cases in which that is not enough.
struct TableAdditions {
    let connection: PostgresConnection
    let change: LayoutChange
    let plans: [TablePlan]

    /// - Throws: An error that names what the migration would drop, or leave behind when rows move to another table.
    func refuseLosses() throws {
        for plan in plans {
            for source in plan.linkSources.union([plan.origin].compactMap(\.self)).sorted()
            where source != plan.predecessor {
                // Links that move out of a table which stays leave its rows, and all that acts on those, where they are.
                let staysWhole = source != plan.origin && plans.contains { $0.predecessor == source }
                guard let found = try rowSecurity(of: source) ?? (staysWhole ? nil : additions(to: source).first) else {
                    continue
                }
                throw refusal(
                    "would move data from the table \(Identifier.stored(source)) to another, out of reach of", found)
            }
            guard let table = plan.predecessor else { continue }
            let dropped = change.droppedColumns(by: plan)
            for column in dropped {
                guard let found = try additions(to: table, column: column).first else { continue }
                throw refusal("would drop the column \(Identifier.stored(column)), and with it", found)
            }
            let renamed = plan.formerColumns.filter { $0 != $1.name }.map(\.value.name)
            for name in dropped + renamed + (plan.table.name == table ? [] : [table]) {
                guard let found = try triggers(on: table, mentioning: name).first else { continue }
                throw refusal("would drop or rename \(Identifier.stored(name)), and so break", found)
            }
        }
    }

    /// The commands that give a new table, and its sequence, the grants of the one that its data come from.
    func grantsForNewTables() throws -> [String] {
        try plans.filter { $0.predecessor == nil }.flatMap { plan -> [String] in
            guard let source = plan.origin ?? plan.linkSources.min() else { return [] }
            let ofTable = try grants(on: source, for: plan.table.name)
            guard plan.table.keyCount == 1 else { return ofTable }
            return try ofTable
                + grants(on: StoreTables.sequence(of: source), for: StoreTables.sequence(of: plan.table.name))
        }
    }

    /// A mapping model gives every object a new key, and may take it to any table.
    ///
    /// - Throws: An error that names what that would break.
    func refuseRewriting() throws {
        for table in change.old.storedTableNames {
            let references: SQL = """
                SELECT pg_describe_object('pg_constraint'::regclass, oid, 0) FROM pg_constraint WHERE confrelid = \(Self.identifier(table))
                """
            if let found = try connection.texts(references).first {
                throw refusal("gives the rows of \(Identifier.stored(table)) new keys, and so would break", found)
            }
            let columns = try connection.storedColumns(of: [table]).values.joined()
            if let column = columns.first(where: { change.old.isAddedByHand(column: $0, of: table) }) {
                throw connection.address.error(
                    .migration, Layout.addedColumnReason(column, of: Identifier.stored(table)))
            }
            let isDropped = !plans.contains { $0.predecessor == table }
            guard plans.contains(where: { $0.predecessor == nil && $0.table.keyCount == 1 }),
                let found = try rowSecurity(of: table) ?? (isDropped ? additions(to: table).first : nil)
            else { continue }
            throw refusal(
                "may move data from the table \(Identifier.stored(table)) to a new one, out of reach of", found)
        }
    }

    private func rowSecurity(of table: String) throws -> String? {
        try connection.texts(
            "SELECT 'its row security'::text FROM pg_class WHERE oid = \(Self.identifier(table)) AND relrowsecurity"
        ).first
    }

    /// What depends on a table or on one of its columns, apart from the store's own indexes and primary key.
    private func additions(to table: String, column: String? = nil) throws -> [String] {
        let own = SQL(.set(change.old.indexes.map { .text(Identifier.stored($0.name)) }))
        let isOfColumn: SQL =
            column.map {
                """
                d.refobjsubid = (SELECT attnum FROM pg_attribute \
                WHERE attrelid = d.refobjid AND attname = \(bind: .text(Identifier.stored($0))))
                """
            } ?? "TRUE"
        return try connection.texts(
            """
            SELECT pg_describe_object(d.classid, d.objid, 0) FROM pg_depend d \
            LEFT JOIN pg_class i ON d.classid = 'pg_class'::regclass AND i.oid = d.objid \
            LEFT JOIN pg_constraint k ON d.classid = 'pg_constraint'::regclass AND k.oid = d.objid \
            WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = \(Self.identifier(table)) AND \(isOfColumn) \
            AND d.deptype <> 'i' AND d.classid <> 'pg_attrdef'::regclass \
            AND (k.oid IS NULL OR k.contype NOT IN ('p', 'n')) AND (i.oid IS NULL OR i.relname::text <> ALL(\(own)::text[]))
            """)
    }

    /// The server does not know which names a function's body uses, so the trigger would fail only in the next save.
    private func triggers(on table: String, mentioning name: String) throws -> [String] {
        try connection.texts(
            """
            SELECT 'the trigger ' || t.tgname::text FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid \
            WHERE t.tgrelid = \(Self.identifier(table)) AND NOT t.tgisinternal AND \(bind: .text(Identifier.stored(name))) \
            = ANY(regexp_split_to_array(lower(p.prosrc), '[^[:alnum:]_]+'))
            """)
    }

    private func grants(on source: String, for target: String) throws -> [String] {
        try connection.texts(
            """
            SELECT format('GRANT %s ON %s TO %s %s', a.privilege_type, \(bind: .text(Identifier.quoted(target))), \
            CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END, \
            CASE WHEN a.is_grantable THEN 'WITH GRANT OPTION' END) \
            FROM pg_class c, aclexplode(c.relacl) a WHERE c.oid = \(Self.identifier(source))
            """)
    }

    /// Nil in SQL where there is no such table.
    fileprivate static func identifier(_ table: String) -> SQL {
        "to_regclass(\(bind: .text(Identifier.quoted(table))))::oid"
    }

    private func refusal(_ harm: String, _ object: String) -> NSError {
        connection.address.error(
            .migration,
            "The migration \(harm) \(object), which was added by hand. Remove that, migrate, and add it anew.")
    }
}

extension PostgresConnection {
    /// Runs `body` with triggers off, since no object changes for the app, and with every row in the owner's view.
    func suspendingTriggers<Result>(on tables: [String], _ body: () throws -> Result) throws -> Result {
        let tables = (tables + HistoryTables.names).map(TableAdditions.identifier)
        var switches: [(off: SQL, on: SQL)] = []
        for (state, mode) in [("'O'", "''"), ("'A'", "'ALWAYS'"), ("'R'", "'REPLICA'")] as [(SQL, SQL)] {
            let found = try integers(
                "SELECT oid::bigint FROM pg_trigger WHERE tgrelid IN (\(tables)) AND NOT tgisinternal AND tgenabled = \(state)"
            )
            switches += found.map { trigger in
                let rest: SQL = "tgname) FROM pg_trigger WHERE oid = \(literal: trigger)"
                return (
                    "SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, \(rest)",
                    "SELECT format('ALTER TABLE %s ENABLE %s TRIGGER %I', tgrelid::regclass, \(mode), \(rest)"
                )
            }
        }
        let forced = try integers(
            "SELECT oid::bigint FROM pg_class WHERE oid IN (\(tables)) AND relforcerowsecurity")
        switches += forced.map { table in
            let rest: SQL = "FORCE ROW LEVEL SECURITY', oid::regclass) FROM pg_class WHERE oid = \(literal: table)"
            return ("SELECT format('ALTER TABLE %s NO \(rest)", "SELECT format('ALTER TABLE %s \(rest)")
        }
        try execute(commands: switches.flatMap { try texts($0.off) })
        let result = try body()
        // Only now are the tables' new names known.
        try execute(commands: switches.flatMap { try texts($0.on) })
        return result
    }
}
