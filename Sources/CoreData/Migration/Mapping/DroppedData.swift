import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Works out what a mapping leaves behind, for a dry run.
struct DroppedData {
    private let mappings: [EntityMappingDefinition]
    private let source: Schema
    private let destination: Schema
    /// By entity, the properties that some expression reads. A link that is read from either end is kept.
    private var read: [Set<Property>]
    /// The entities whose objects are handed whole to code that cannot be seen into.
    private var handedOver: Set<Int> = []

    init(_ definition: MappingDefinition, from source: Schema, to destination: Schema) {
        (mappings, self.source, self.destination) = (definition.entities, source, destination)
        read = source.entities.map { _ in [] }
        for mapping in mappings {
            guard let entity = mapping.sourceName.flatMap(source.entity(named:)) else { continue }
            let implied = mapping.impliedMappings(
                from: entity, to: mapping.destinationName.flatMap(destination.entity(named:)))
            for tree in (mapping.attributes + mapping.relationships + implied).compactMap(\.expression) {
                note(tree, on: entity)
            }
        }
    }

    var phrases: [String] { source.entities.filter { !$0.definition.isAbstract }.flatMap(phrases) }

    private func phrases(for entity: Entity) -> [String] {
        let own = mappings.filter { $0.sourceName == entity.name }
        let keeping = own.filter { $0.destinationName != nil }
        let policy =
            own.compactMap(\.customPolicyName).first ?? (handedOver.contains(entity.index) ? "a function" : nil)
        let caveat = policy.map { " (unless \($0) keeps it)" } ?? ""
        guard !keeping.isEmpty else {
            let values = entity.topLevelProperties.filter { !$0.isRelationship && read[entity.index].contains($0) }
            let rest = values.isEmpty ? "" : ", but for its \(values.map(\.name).joined(separator: " and "))"
            return ["every \(entity.name)\(rest)\(caveat)"]
        }
        let filters = keeping.compactMap(Self.filter)
        let objects = "each \(entity.name) that fails \(filters.joined(separator: " and fails "))"
        let properties = entity.topLevelProperties.flatMap { unread($0, of: entity) }
        return (filters.count == keeping.count ? [objects] : [])
            + properties.map { "\(entity.name).\($0.name)\(caveat)" }
    }

    private func unread(_ property: Property, of entity: Entity) -> [Property] {
        guard property.isStored, !property.isDerived, !read[entity.index].contains(property) else { return [] }
        let isPartlyRead = property.cells.contains(where: read[entity.index].contains)
        return isPartlyRead ? property.elements.flatMap { unread($0, of: entity) } : [property]
    }

    /// Nil when all objects pass.
    private static func filter(of mapping: EntityMappingDefinition) -> String? {
        guard let tree = mapping.sourceExpression else { return nil }
        guard case .function(ExpressionTree.fetchFunction, let parts) = tree, let call = parts.first?.managerCall,
            case .constant(let filter) = call.argument
        else { return "the source expression of \(mapping.name)" }
        guard let text = filter.publicValue as? String, !text.allSatisfy(\.isWhitespace),
            (try? PredicateTree(parsing: text)) != .constant(true)
        else { return nil }
        return text.replacingOccurrences(of: "$\(NSMigrationSourceObjectKey).", with: "")
    }

    private mutating func note(_ tree: ExpressionTree, on entity: Entity) {
        var parts: [ExpressionTree] = []
        switch tree {
        case .keyPath(.variable(NSMigrationSourceObjectKey), let keys), .keyPath(.evaluatedObject, let keys):
            note(keys, on: entity)
        case .variable(NSMigrationSourceObjectKey), .evaluatedObject, .opaque: handedOver.insert(entity.index)
        case .call where tree.managerCall?.argument == .variable(NSMigrationSourceObjectKey): break
        case .keyPath(let base, _), .subquery(let base, _, _): parts = [base]
        case .function(_, let arguments), .aggregate(let arguments): parts = arguments
        case .call(let target, _, let arguments): parts = [target] + arguments
        case .setOperation(_, let left, let right), .conditional(_, let left, let right): parts = [left, right]
        case .constant, .variable, .position, .anyKey: break
        }
        for part in parts { note(part, on: entity) }
    }

    private mutating func note(_ keys: [String], on start: Entity) {
        var (entity, holders, prefix) = (start, start.index..<start.index + 1, "")
        for key in keys where !key.hasPrefix("@") {
            guard let property = entity.property(named: prefix + key) else { return }
            if property.isComposite, key != keys.last {
                prefix = property.name + "."
                continue
            }
            for holder in holders { read[holder].insert(property) }
            guard property.isRelationship else { return }
            entity = source.destination(of: property)
            holders = entity.subtree
            if let inverse = source.inverse(of: property) { for holder in holders { read[holder].insert(inverse) } }
        }
    }
}
