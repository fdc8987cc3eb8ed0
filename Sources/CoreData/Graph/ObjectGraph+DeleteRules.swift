import Foundation
import OpenCoreDataSchema

extension ObjectGraph {
    /// Cascades first, so that each `prepareForDeletion` sees whole relationships, and only then nullifies.
    func propagateDeletes() {
        guard !isPropagating else { return }
        isPropagating = true
        defer { isPropagating = false }
        while !unpropagated.isEmpty {
            var deleted: [NSManagedObject] = []
            while !unpropagated.isEmpty {
                var wave = exchange(&unpropagated, with: [])
                wave.removeAll { $0.change != .deleted }
                apply(.cascade, to: wave) { _, _, destination in hooks?.delete(destination) }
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
                if relationship.isStored {
                    recordingFailure { _ = try loadDestinations(of: relationship, owners: group) }
                }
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
