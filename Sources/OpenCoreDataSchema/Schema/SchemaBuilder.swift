import Foundation
import OpenCoreDataFoundation

/// Checks a definition and resolves its names.
struct SchemaBuilder {
    /// An entity's place in the hierarchy.
    private struct Node {
        let definition: EntityDefinition
        let parent: Int?
        let root: Int
        /// The `id` of the first property that it declares.
        let firstProperty: Int
        var end: Int
    }

    /// Where the next property goes.
    private struct Position {
        var id: Int
        var index: Int
        var slot: Int
    }

    private let model: ModelDefinition
    private var nodes: [Node] = []
    private var indexes: [String: Int] = [:]

    init(_ model: ModelDefinition) { self.model = model }

    mutating func build() throws -> ([Entity], [Property]) {
        try numberEntities()
        var entities: [Entity] = []
        var declared: [Property] = []
        for (index, node) in nodes.enumerated() {
            var properties = node.parent.map { entities[$0].properties } ?? []
            var next = Position(id: declared.count, index: properties.count, slot: properties.count(where: \.hasCell))
            let own = try node.definition.properties.flatMap { try make($0, owner: index, container: nil, at: &next) }
            var names = Set(properties.map(\.name))
            if let repeated = own.first(where: { !names.insert($0.name).inserted }) {
                throw failure("\(node.definition.name).\(repeated.name) is declared twice")
            }
            properties += own
            declared += own
            entities.append(
                Entity(
                    definition: node.definition, parent: node.parent, root: node.root, subtree: index..<node.end,
                    properties: properties, uniquenessConstraints: try constraints(of: node.definition, in: properties))
            )
        }
        try checkInverses(of: declared, in: entities)
        return (entities, declared)
    }

    /// The property, followed by its elements at every depth.
    private func make(
        _ definition: PropertyDefinition, owner: Int, container: (id: Int, name: String)?, at next: inout Position
    ) throws -> [Property] {
        let entityName = nodes[owner].definition.name
        guard !definition.name.isEmpty else { throw failure("\(entityName) has an unnamed property") }
        let name = container.map { "\($0.name).\(definition.name)" } ?? definition.name
        let (destination, inverse) = try resolve(definition, subject: "\(entityName).\(name)")
        let position = next
        next.id += 1
        next.index += 1
        let parts = try definition.storedElements.map {
            try make($0, owner: owner, container: (position.id, name), at: &next)
        }
        let property = Property(
            definition: definition.withoutElementSettings, name: name, id: position.id, owner: owner,
            index: position.index,
            nextSlot: position.slot, destination: destination, inverse: inverse, container: container?.id,
            elements: parts.compactMap(\.first))
        guard container == nil || property.kind == .attribute else {
            throw failure("\(entityName).\(name) is an element of a composite, but not an attribute")
        }
        if property.hasCell { next.slot += 1 }
        return [property] + parts.joined()
    }

    /// Keeping an inverse that leads elsewhere would store objects of the wrong entity in it.
    private func checkInverses(of properties: [Property], in entities: [Entity]) throws {
        for property in properties {
            guard let inverse = property.inverse.map({ properties[$0] }) else { continue }
            let (owner, target) = (entities[property.owner], entities[inverse.destination])
            guard owner.root == target.root else {
                throw failure(
                    "\(entities[inverse.owner].name).\(inverse.name), the inverse of \(owner.name).\(property.name), "
                        + "leads to \(target.name) and not back to \(owner.name)")
            }
        }
    }

    private mutating func numberEntities() throws {
        guard model.entities.count <= ObjectKey.entityLimit else {
            throw failure("it has more than \(ObjectKey.entityLimit) entities")
        }
        guard !model.entities.contains(where: \.name.isEmpty) else { throw failure("an entity has no name") }
        // Reversed, because the stack below takes from the end.
        let sorted = model.entities.sorted { ($0.name.lowercased(), $0.name) > ($1.name.lowercased(), $1.name) }
        let children = Dictionary(grouping: sorted, by: \.parent)
        var stack: [(EntityDefinition, Int?)] = (children[nil] ?? []).map { ($0, nil) }
        var propertyCount = 0
        while let (definition, parent) = stack.popLast() {
            let index = nodes.count
            guard indexes.updateValue(index, forKey: definition.name) == nil else {
                throw failure("two entities are named \(definition.name)")
            }
            let root = parent.map { nodes[$0].root } ?? index
            nodes.append(
                Node(definition: definition, parent: parent, root: root, firstProperty: propertyCount, end: index + 1))
            propertyCount += definition.properties.countWithElements
            stack += (children[definition.name] ?? []).map { ($0, index) }
        }
        if nodes.count < sorted.count,
            let stray = sorted.last(where: { $0.parent.map { indexes[$0] == nil } ?? false }), let parent = stray.parent
        {
            let cause = sorted.contains { $0.name == parent } ? "does not descend from a root entity" : "does not exist"
            throw failure("\(parent), the parent of \(stray.name), \(cause)")
        }
        for node in nodes.reversed() {
            guard let parent = node.parent, let index = indexes[node.definition.name] else { continue }
            nodes[parent].end = max(nodes[parent].end, nodes[index].end)
        }
    }

    private func resolve(_ property: PropertyDefinition, subject: String) throws -> (destination: Int, inverse: Int?) {
        switch property.kind {
        case .attribute(let attribute):
            if !property.isTransient, attribute.type == .undefined || attribute.type == .objectID {
                throw failure("\(subject) has no storable type; give it one, or make it transient")
            }
            return (-1, nil)
        case .fetched:
            return (-1, nil)
        case .relationship(let relationship):
            guard let name = relationship.destination else { throw failure("\(subject) has no destination entity") }
            guard let destination = indexes[name] else {
                let hint = Suggestion.sentence(for: name, among: indexes.keys)
                throw failure("\(name), the destination of \(subject), does not exist", hint: hint)
            }
            guard let inverse = relationship.inverse else { return (destination, nil) }
            guard let id = relationshipID(named: inverse, in: destination) else {
                throw failure("\(name).\(inverse), the inverse of \(subject), is not a relationship")
            }
            return (destination, id)
        }
    }

    private func relationshipID(named name: String, in entity: Int) -> Int? {
        for index in sequence(first: entity, next: { nodes[$0].parent }) {
            let properties = nodes[index].definition.properties
            guard let position = properties.firstIndex(where: { $0.name == name }) else { continue }
            guard case .relationship = properties[position].kind else { return nil }
            return nodes[index].firstProperty + properties[..<position].countWithElements
        }
        return nil
    }

    private func constraints(of entity: EntityDefinition, in properties: [Property]) throws -> [[Property]] {
        try entity.uniquenessConstraints.filter { !$0.isEmpty }.map { names in
            try names.flatMap { name in
                guard let cells = properties.first(where: { $0.name == name })?.cells, !cells.isEmpty else {
                    throw failure(
                        "a uniqueness constraint of \(entity.name) names \"\(name)\", "
                            + "which is not a stored attribute or to-one relationship")
                }
                return cells
            }
        }
    }

    private func failure(_ cause: String, hint: String = "") -> NSError {
        ErrorCode.general.error("The model is not valid: \(cause).\(hint)")
    }
}

extension PropertyDefinition {
    /// The elements that become properties of their own.
    fileprivate var storedElements: [PropertyDefinition] {
        guard case .attribute(let attribute) = kind, attribute.type == .composite, !isTransient else { return [] }
        guard attribute.isPreservedOnDeletion else { return attribute.elements }
        return attribute.elements.map { $0.preserving(true) }
    }

    /// History keeps cells, so a composite hands that setting on to its elements.
    fileprivate var withoutElementSettings: PropertyDefinition {
        guard case .attribute(let attribute) = kind, attribute.type == .composite else { return self }
        return preserving(false)
    }

    private func preserving(_ isPreserved: Bool) -> PropertyDefinition {
        guard case .attribute(var attribute) = kind else { return self }
        attribute.isPreservedOnDeletion = isPreserved
        var changed = self
        changed.kind = .attribute(attribute)
        return changed
    }
}

extension Sequence<PropertyDefinition> {
    fileprivate var countWithElements: Int { reduce(0) { $0 + 1 + $1.storedElements.countWithElements } }
}
