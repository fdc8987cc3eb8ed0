import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

extension StoreTables {
    typealias Progress = (Double) throws -> Void

    /// - Parameter progress: Is given the part that is done. It stops the work by throwing.
    func migrate(through steps: [ServerMigrationStep], lineage: ModelLineage, progress: @escaping Progress) throws {
        // A policy that hides rows must fail the migration. A double's text must have every digit.
        try connection.execute(commands: ["SET LOCAL row_security = off", "SET LOCAL extra_float_digits = 1"])
        let before = try connection.metadata()
        var compatible = before.compatibleVersions
        for (position, step) in steps.enumerated() {
            let report: Progress = { try progress((Double(position) + min($0, 1)) / Double(steps.count)) }
            switch step {
            case .infer(let difference):
                try migrate(difference, progress: report)
                compatible = difference.onlyAdds ? compatible + [difference.source.versionChecksum] : []
            case .edit(let edit): try lending(edit)
            case .rewrite(let make):
                try replaceObjects(with: lending { try make($0) { try report($0 / 2) } }) { try report(0.5 + $0 / 2) }
                compatible = []
            }
        }
        var metadata = try connection.metadata()
        metadata.formerVersions = before.formerVersions(onceOf: try storedSchema(), lineage: lineage)
        metadata.compatibleVersions = compatible
        try connection.write(metadata)
        try progress(1)
    }

    private func storedSchema() throws -> Schema { try Schema(connection.contents().model) }

    private func lending<Result>(_ body: (URL) throws -> Result) throws -> Result {
        try connection.suspendingTriggers(on: connection.layout(expecting: storedSchema()).storedTableNames) {
            try LentConnection.lend(connection, to: body)
        }
    }

    /// The tables stay, and so does all that hangs on them. The history goes, since its keys mean nothing now.
    private func replaceObjects(with source: any Store, progress: @escaping Progress) throws {
        defer { source.close() }
        let difference = SchemaDifference(from: try storedSchema(), to: source.schema, isForEmptyStore: true)
        try migrate(difference, isRewritten: true) { _ in }
        connection.session.skipsHistory = true
        defer { connection.session.skipsHistory = false }
        try lending { url in
            guard let target = try LentConnection.at(url)?.open(source.schema, options: ServerOptions()) else { return }
            try StoreCopy.copy(source, into: target, tally: CopyProgress(progress)) {
                throw ErrorCode.migration.error($0)
            }
        }
    }

    /// - Parameter isRewritten: Whether a mapping model has made all objects anew, so that the tables are emptied first.
    private func migrate(_ difference: SchemaDifference, isRewritten: Bool = false, progress: (Double) throws -> Void)
        throws
    {
        let old = try connection.layout(expecting: difference.source)
        let tables = Dictionary(old.tables.map { (Identifier.stored($0.name), $0.name) }) { first, _ in first }
        let found = try connection.names(
            "SELECT indexname, tablename FROM pg_indexes WHERE schemaname = current_schema()")
        let indexTables = old.indexes.compactMap { index in
            found[Identifier.stored(index.name)]?.first.flatMap { tables[$0] }.map { (index.name.uppercased(), $0) }
        }
        let change = try LayoutChange(
            difference, catalog: connection.catalog(expecting: difference.source),
            indexTables: Dictionary(indexTables) { first, _ in first }, dialect: dialect)
        let plans = try change.plans()
        let additions = TableAdditions(connection: connection, change: change, plans: plans)
        try additions.refuseLosses()
        if isRewritten {
            try additions.refuseRewriting()
            let tables = change.old.storedTableNames + (try connection.storedColumns(of: HistoryTables.names).keys)
            try connection.suspendingTriggers(on: tables) {
                for table in tables { try connection.execute("DELETE FROM \(name: table)") }
            }
        }
        let grants = try additions.grantsForNewTables()
        // The change carries the last keys over in Z_PRIMARYKEY.
        for (table, number) in change.old.hierarchies {
            let sequence = SQL(name: Self.sequence(of: table))
            try connection.execute(
                "UPDATE Z_PRIMARYKEY SET Z_MAX = (SELECT last_value FROM \(sequence)) WHERE Z_ENT = \(literal: number)")
            if !plans.contains(where: { $0.predecessor == table }) {
                try connection.execute("DROP SEQUENCE \(sequence)")
            }
        }
        try connection.suspendingTriggers(on: change.old.storedTableNames) {
            try change.run(on: connection, progress: progress)
        }
        // A sequence stays with its table, and so keeps its grants.
        let continued = plans.filter { $0.table.keyCount == 1 }.compactMap { plan in
            plan.predecessor.map { (old: Self.sequence(of: $0), new: Self.sequence(of: plan.table.name)) }
        }
        for statement in LayoutChange.renamings(continued, by: { "ALTER SEQUENCE \(name: $0) RENAME TO \(name: $1)" }) {
            try connection.execute(statement)
        }
        let added = change.new.hierarchies.filter { !continued.map(\.new).contains(Self.sequence(of: $0.table)) }
        try createSequences(for: added)
        try connection.execute(commands: grants)
        try access.giveToOwner(
            plans.filter { $0.predecessor == nil }.map(\.table.name) + added.map { Self.sequence(of: $0.table) })
        try record(difference.destination, in: connection.metadata())
    }
}

extension SchemaDifference {
    /// A property that takes the name of one that is renamed looks the same, and means something else.
    fileprivate var onlyAdds: Bool {
        destination.onlyAdds(to: source)
            && source.entities.allSatisfy { entity in
                successor(of: entity)?.name == entity.name
                    && entity.properties.filter(\.isStored).allSatisfy {
                        successor(of: $0, in: entity)?.name == $0.name
                    }
            }
    }
}

/// Reports the objects of a copy. Its later passes, over links, only check for cancellation.
private final class CopyProgress: WorkCounter {
    private let report: (Double) throws -> Void
    private var total: Int?
    private var done: Int = 0

    init(_ report: @escaping (Double) throws -> Void) { self.report = report }

    func start(_ label: String, total: Int) { self.total = self.total ?? total }

    func advance(by count: Int) throws {
        done += count
        try report(min(1, Double(done) / Double(max(total ?? 0, 1))))
    }
}
