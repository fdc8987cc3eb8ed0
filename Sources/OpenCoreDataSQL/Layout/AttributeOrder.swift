import Foundation
import OpenCoreDataSchema

/// The order of a store's attributes, which decides the names of their columns and their places in the history.
///
/// A version hash leaves out the names, the nesting and the order of a composite's parts. So two models can have equal
/// hashes, and still disagree on whether `ZTOWN` holds `home.town` or `work.town`. The model in the store decides.
struct AttributeOrder: Sendable {
    /// Format 1 named the elements of composites after all other columns of their table.
    private(set) var hasElementsLast: Bool = false
    /// For each element with a cell, what it is in the store's own model.
    private var originals: [Property: Property] = [:]

    /// The order of a new store.
    init() {}

    /// A cache that cannot be read says nothing, and the schema's own order stands.
    init(of schema: Schema, modelCache: Data?) {
        guard schema.hasCompositeAttributes, let modelCache,
            let stored = try? Schema(ModelDefinition(modelCache: modelCache))
        else { return }
        hasElementsLast = ModelDefinition.hasCompositesOfFormat1(inModelCache: modelCache)
        let difference = SchemaDifference(from: stored, to: schema)
        for entity in schema.entities where stored.entityHashes[entity.name] == schema.entityHashes[entity.name] {
            guard let original = stored.entity(named: entity.name) else { continue }
            var free = AttributeOrder().cells(declaredBy: original).filter { $0.container != nil }
            let elements = AttributeOrder().cells(declaredBy: entity).filter { $0.container != nil }
            // An element whose composite was renamed without an identifier takes the first free column of its name.
            for needsSamePath in [true, false] {
                for element in elements where originals[element] == nil {
                    let origin = difference.origin(of: element, in: entity)
                    let position = free.firstIndex {
                        $0.definition.name == element.definition.name && (!needsSamePath || $0 == origin)
                    }
                    originals[element] = position.map { free.remove(at: $0) }
                }
            }
        }
    }

    /// Whether the store's model knows some element by another key path.
    var hasRenamedElements: Bool { originals.contains { $0.name != $1.name } }

    /// The stored attributes by name, with each composite replaced by its innermost elements in their declared order.
    func cells(declaredBy entity: Entity) -> [Property] {
        func place(of cell: Property) -> (Substring, Int) {
            let stored = original(of: cell)
            return (stored.name.prefix { $0 != "." }, stored.index)
        }
        return entity.cells.filter { $0.owner == entity.index && $0.kind == .attribute }
            .sorted { place(of: $0) < place(of: $1) }
    }

    /// By the bytes of their key paths.
    func sortedByKeyPath(_ properties: [Property]) -> [Property] {
        properties.sorted { original(of: $0).name.utf8.lexicographicallyPrecedes(original(of: $1).name.utf8) }
    }

    /// The attribute of each tombstone column. Preserving a composite is in no hash either, so the elements that the
    /// store's model preserves keep their columns, and any others follow.
    func preservedCells(of entity: Entity) -> [Property] {
        let cells = sortedByKeyPath(entity.cells)
        return cells.filter { original(of: $0).isPreserved }
            + cells.filter { $0.isPreserved && !original(of: $0).isPreserved }
    }

    private func original(of property: Property) -> Property { originals[property] ?? property }
}

extension Property {
    var isPreserved: Bool { attribute?.isPreservedOnDeletion == true }
}
