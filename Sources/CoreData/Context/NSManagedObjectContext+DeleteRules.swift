import Foundation
import OpenCoreDataSchema

extension NSManagedObjectContext {
    /// Cascades first, so that each `prepareForDeletion` sees whole relationships, and only then nullifies.
    final func propagateDeletes() {
        guard !event.isPropagating else { return }
        event.isPropagating = true
        defer { event.isPropagating = false }
        while !event.unpropagated.isEmpty {
            var deleted: [NSManagedObject] = []
            while !event.unpropagated.isEmpty {
                var wave = exchange(&event.unpropagated, with: [])
                wave.removeAll { $0.change != .deleted }
                apply(.cascade, to: wave) { _, _, destination in delete(destination) }
                deleted += wave
            }
            apply(.nullify, to: deleted) { object, relationship, destination in
                object.disconnect(from: destination, by: relationship)
            }
        }
    }

    private func apply(
        _ rule: DeleteRule, to objects: [NSManagedObject],
        _ action: (NSManagedObject, Property, NSManagedObject) -> Void
    ) {
        for group in objects.groupedByEntity {
            for relationship in group[0].runtime.entity.relationships
            where relationship.relationship?.deleteRule == rule {
                if relationship.isStored { keepingError { _ = try loadDestinations(of: relationship, owners: group) } }
                for object in group {
                    for destination in object.destinations(of: relationship) {
                        action(object, relationship, destination)
                    }
                }
            }
        }
    }
}

extension [NSManagedObject] {
    /// In the order of the entities. Objects of just one are not copied.
    var groupedByEntity: [[NSManagedObject]] {
        guard let entity = first?.key.entity else { return [] }
        if allSatisfy({ $0.key.entity == entity }) { return [self] }
        return Dictionary(grouping: self, by: \.key.entity).sorted { $0.key < $1.key }.map(\.value)
    }
}
