import OpenCoreDataSchema
import OpenCoreDataStorage

/// Runs one batch inside a transaction that its caller holds. Where nothing but the rows' own cells is involved, one
/// statement changes them all; any other batch is planned and written as a save is.
struct BatchWriter {
    let writer: DerivingWriter
    let history: HistoryRecorder

    private var reader: SQLReader { writer.reader }

    private var layout: Layout { reader.layout }

    private var schema: Schema { layout.schema }

    func write(_ batch: Batch) throws -> [ObjectKey] {
        switch batch {
        case .update(let update) where isPlain(update):
            return try set(update)
        case .delete(let deletion) where deletion.queries.allSatisfy({ isSelfContained($0.entity) }):
            return try deletion.queries.flatMap(delete)
        default:
            let plan = try batch.plan(reading: reader)
            try history.willUnlink(plan.changes)
            return plan.keys(after: try history.recording(plan.changes) { try writer.apply(plan.changes) })
        }
    }

    private func isPlain(_ update: BatchUpdate) -> Bool {
        let unique = Set(schema.entities.flatMap(\.uniquenessConstraints).joined())
        return update.expressions.isEmpty && !writer.derivations.concern(update.query.entity)
            && !update.constants.contains { $0.attribute.isExternal || unique.contains($0.attribute) }
    }

    /// Whether its objects can have no link and no file.
    private func isSelfContained(_ entity: Entity) -> Bool {
        let family = schema.root(of: entity).subtree
        return !schema.properties.contains {
            family.contains($0.destination) || (family.contains($0.owner) && ($0.isRelationship || $0.isExternal))
        }
    }

    private func set(_ update: BatchUpdate) throws -> [ObjectKey] {
        let keys = try reader.keys(matching: update.query)
        let table = layout.table(of: update.query.entity.index)
        let cells: [SQL] = update.constants.map { "\(name: layout.cell(of: $0).column) = \(bind: $1)" }
        let version: SQL = "\(.version) = COALESCE(\(table).\(.version), 1) + 1"
        try execute("UPDATE \(table) SET \([version] + cells)", on: keys, in: table)
        history.didUpdate(keys, update.constants.map(\.attribute))
        return keys
    }

    private func delete(_ query: Query) throws -> [ObjectKey] {
        let keys = try reader.keys(matching: query)
        guard !keys.isEmpty else { return [] }
        try history.willDelete(keys)
        // Records the largest key before its row can go.
        try writer.rows.reserveKeys(count: 0, for: query.entity)
        let table = layout.table(of: query.entity.index)
        try execute("DELETE FROM \(table)", on: keys, in: table)
        return keys
    }

    private func execute(_ statement: SQL, on keys: [ObjectKey], in table: SQL) throws {
        guard !keys.isEmpty else { return }
        let isListed = reader.dialect.isIn(keys.map { .integer($0.number) })
        try reader.connection.execute("\(statement) WHERE \(table).\(.primaryKey) \(isListed)")
    }
}
