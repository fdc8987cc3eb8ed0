import OpenCoreDataSchema
import OpenCoreDataStorage

/// Adds to an undo record what its deleted objects still have, but will lose when they are saved: their external files,
/// and the links that no delete rule has broken.
struct DeletionRecorder {
    let graph: ObjectGraph
    let record: UndoRecord

    func run() {
        let deleted = record.objects { $0.wasLive == true && $0.object.change == .deleted }
        guard let schema = deleted.first?.runtime.schema else { return }
        for group in deleted.groupedByEntity {
            let entity = group[0].runtime.entity
            for attribute in entity.cells where attribute.isExternal {
                for object in group { record[object].keepValue(of: attribute) }
            }
            for relationship in entity.relationships { keepLinks(of: group, by: relationship) }
        }
        for relationship in schema.properties
        where relationship.isRelationship && relationship.isStored && schema.inverse(of: relationship) == nil {
            let targets = deleted.filter { schema.destination(of: relationship).subtree.contains($0.key.entity) }
            if !targets.isEmpty { graph.recordingFailure { try keepLinks(to: targets, by: relationship) } }
        }
    }

    private func keepLinks(of owners: [NSManagedObject], by relationship: Property) {
        if relationship.isStored {
            graph.recordingFailure { _ = try graph.loadDestinations(of: relationship, owners: owners) }
        }
        let inverse = graph.requiredRuntime.schema.inverse(of: relationship)
        for owner in owners {
            for other in owner.destinations(of: relationship) {
                record[owner].keepLink(to: other, by: relationship)
                if let inverse, inverse.kind == .toMany, other.has(inverse) {
                    record[other].keepLink(to: owner, by: inverse)
                }
            }
        }
    }

    /// Without an inverse, only a search finds the owners.
    private func keepLinks(to targets: [NSManagedObject], by relationship: Property) throws {
        let entity = graph.requiredRuntime.schema.owner(of: relationship)
        var owners = graph.pending.index(of: entity)?.objects.filter { $0.has(relationship) } ?? []
        let stored = targets.filter { $0.state.isStored }
        if !stored.isEmpty {
            owners += try graph.upstream.withStableKeys {
                let condition = Dependencies.condition(reaching: stored.map(\.key), along: [relationship])
                return try graph.upstream.reader().rows(matching: Query(entity: entity, condition: condition)).map(
                    graph.object(for:))
            }
        }
        var wanted = MemberList(targets)
        for owner in owners {
            for target in owner.destinations(of: relationship) where wanted.contains(target) {
                record[owner].keepLink(to: target, by: relationship)
            }
        }
    }
}
