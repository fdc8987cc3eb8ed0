import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Deletes what some queries find, under the delete rules that a save would apply.
package struct BatchDeletion: Sendable {
    /// An object that a deleted object is linked to, with the relationship that leads to it.
    private typealias Neighbour = (relationship: Property, row: Row)

    package let queries: [Query]
    /// False when the number of rows is all that the caller will look at.
    package var needsKeys: Bool = true

    package init(queries: [Query]) { self.queries = queries }

    /// Follows cascades a generation at a time, so that neither a cycle nor a long chain recurses.
    func plan(reading reader: some StoreReader) throws -> BatchPlan {
        let schema = reader.schema
        var plan = BatchPlan()
        var deleted = Set<ObjectKey>()
        var neighbours: [Neighbour] = []
        var generation = try queries.flatMap(reader.rows(matching:))
        while !generation.isEmpty {
            let rows = generation.filter { deleted.insert(schema.identity(of: $0.key)).inserted }
            plan.changes.deletions += rows.map { ChangeSet.Deletion(key: $0.key, version: $0.version) }
            generation = []
            for (entity, owners) in Dictionary(grouping: rows, by: \.key.entity).sorted(by: { $0.key < $1.key }) {
                for relationship in schema.entities[entity].relationships where relationship.isStored {
                    switch relationship.relationship?.deleteRule {
                    case .cascade: generation += try reader.destinations(of: relationship, from: owners)
                    case .nullify where schema.storedInverse(of: relationship) != nil, .deny:
                        neighbours += try reader.destinations(of: relationship, from: owners).map { (relationship, $0) }
                    default: break
                    }
                }
            }
        }
        let survivors = neighbours.filter { !deleted.contains(schema.identity(of: $0.row.key)) }
        plan.changes.updates = try unlink(survivors, from: deleted, schema: schema)
        plan.keys = plan.changes.deletions.map(\.key)
        return plan
    }

    /// A survivor that only loses a member of a to-many gets a new version too, as it does in a save.
    private func unlink(_ survivors: [Neighbour], from deleted: Set<ObjectKey>, schema: Schema) throws
        -> [ChangeSet.Update]
    {
        var updates: [ObjectKey: ChangeSet.Update] = [:]
        for (relationship, row) in survivors {
            guard relationship.relationship?.deleteRule != .deny else {
                throw ErrorCode.relationshipDeniedDelete.error(
                    "\(schema.qualifiedName(of: relationship)) denies the deletion while it has a destination, so "
                        + "nothing was deleted. Delete its destinations first.")
            }
            var update = updates[row.key] ?? ChangeSet.Update(row: row, slots: [])
            if let inverse = schema.storedInverse(of: relationship), inverse.hasCell,
                schema.owner(of: inverse).subtree.contains(row.key.entity),
                let target = update.row.object(at: inverse.slot), deleted.contains(schema.identity(of: target))
            {
                update.row.setNull(at: inverse.slot)
                update.slots = (update.slots + [inverse.slot]).sorted()
            }
            updates[row.key] = update
        }
        return updates.values.sorted { $0.row.key.bits < $1.row.key.bits }
    }
}

extension StoreReader {
    fileprivate func destinations(of relationship: Property, from owners: [Row]) throws -> [Row] {
        relationship.kind == .toMany
            ? try Array(members(of: relationship, owners: owners.map(\.key)).joined())
            : try rows(for: owners.compactMap { $0.object(at: relationship.slot) })
    }
}
