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

    func write(_ batch: Batch) throws -> BatchOutcome {
        switch batch {
        case .update(let update) where try isPlain(update):
            return try set(update)
        case .delete(let deletion) where try deletion.queries.allSatisfy({ try isSelfContained($0.entity) }):
            return BatchOutcome(joining: try deletion.queries.map { try delete($0, needsKeys: deletion.needsKeys) })
        default:
            let plan = try batch.plan(reading: reader)
            try history.willUnlink(plan.changes)
            return plan.outcome(after: try history.recording(plan.changes) { try writer.apply(plan.changes) })
        }
    }

    private func isPlain(_ update: BatchUpdate) throws -> Bool {
        let unique = Set(schema.entities.flatMap(\.uniquenessConstraints).joined())
        return try update.expressions.isEmpty && !writer.derivations.concern(update.query.entity)
            && !update.constants.contains { $0.attribute.isExternal || unique.contains($0.attribute) }
            && !update.constants.contains {
                try reader.connection.decimalDigits?.isLong($1) == true
                    || reader.connection.hasDigits(of: $0, in: layout)
            }
    }

    /// Whether its objects have no link, no file and no long decimal.
    private func isSelfContained(_ entity: Entity) throws -> Bool {
        let family = schema.root(of: entity).subtree
        return try !schema.properties.contains {
            guard family.contains($0.owner) else { return family.contains($0.destination) }
            return try $0.isRelationship || $0.isExternal || reader.connection.hasDigits(of: $0, in: layout)
        }
    }

    private func set(_ update: BatchUpdate) throws -> BatchOutcome {
        let table = layout.table(of: update.query.entity.index)
        let cells: [SQL] = update.constants.map {
            "\(name: layout.cell(of: $0).column) = \(reader.dialect.cell("\(bind: $1)", of: $0.type))"
        }
        let version: SQL = "\(.version) = COALESCE(\(table).\(.version), 1) + 1"
        return try execute("UPDATE \(table) SET \([version] + cells)", on: update.query, needsKeys: update.needsKeys) {
            history.didUpdate($0, update.constants.map(\.attribute))
        }
    }

    private func delete(_ query: Query, needsKeys: Bool) throws -> BatchOutcome {
        // Record the largest key first, so that it is not issued again after its row is deleted.
        if layout.numbers[query.entity.root] != 0 { try writer.rows.reserveKeys(count: 0, for: query.entity) }
        return try execute(
            "DELETE FROM \(layout.table(of: query.entity.index))", on: query, needsKeys: needsKeys, history.willDelete)
    }

    /// - Parameter record: Is given the keys before their rows change, whenever there is a history.
    private func execute(_ statement: SQL, on query: Query, needsKeys: Bool, _ record: ([ObjectKey]) throws -> Void)
        throws -> BatchOutcome
    {
        do {
            if !needsKeys, !history.isRecording, let filter = try QueryCompiler.filter(query, for: reader) {
                try reader.checkSearches(of: query)
                return BatchOutcome([], count: try reader.connection.countChanges("\(statement)\(filter)"))
            }
        } catch  where reader.dialect.needsEvaluator(after: error) {
            // The database cannot run this filter. Fall through to the reader, which can evaluate it in memory.
        }
        let keys = try reader.keys(matching: query)
        guard !keys.isEmpty else { return BatchOutcome([]) }
        try record(keys)
        let isListed = reader.dialect.isIn(keys.map { .integer($0.number) })
        let table = layout.table(of: query.entity.index)
        if try reader.connection.countChanges("\(statement) WHERE \(table).\(.primaryKey) \(isListed)") < keys.count {
            try reader.confirmAbsence(of: keys.map(\.number), in: query.entity)
        }
        return BatchOutcome(keys)
    }
}
