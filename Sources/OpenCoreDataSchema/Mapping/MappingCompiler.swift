import Foundation
import OpenCoreDataFoundation

/// Fills in what an `.xcmappingmodel` leaves implicit: names, kinds, hashes and expressions.
struct MappingCompiler {
    private typealias EntityMapping = MappingDocument.EntityMapping
    private typealias PropertyMapping = MappingDocument.PropertyMapping

    private let source: Hierarchy
    private let destination: Hierarchy
    private let mappings: [(name: String, mapping: EntityMapping)]

    init(_ document: MappingDocument, from source: ModelDefinition, to destination: ModelDefinition) {
        self.source = Hierarchy(source)
        self.destination = Hierarchy(destination)
        // Objects are associated by the mapping's name, so two mappings must not share one.
        let chosen = Set(document.entities.compactMap(\.name))
        var taken: Set<String> = []
        var lastNumbers: [String: Int] = [:]
        mappings = document.entities.map { mapping in
            let stem =
                mapping.name
                ?? EntityMappingDefinition.defaultName(source: mapping.sourceName, destination: mapping.destinationName)
            var (name, number) = (stem, lastNumbers[stem] ?? 0)
            while name != mapping.name && chosen.contains(name) || !taken.insert(name).inserted {
                number += 1
                name = "\(stem)\(number)"
            }
            lastNumbers[stem] = number
            return (name, mapping)
        }
    }

    var definition: MappingDefinition {
        var definition = MappingDefinition(entities: mappings.map(entity))
        if !definition.maps(from: source.hashes, to: destination.hashes) {
            definition.modelChecksums = [source.hashes.versionChecksum, destination.hashes.versionChecksum]
        }
        return definition
    }

    private func entity(name: String, mapping: EntityMapping) -> EntityMappingDefinition {
        var entity = EntityMappingDefinition(name: name, kind: .transform)
        (entity.sourceName, entity.destinationName) = (mapping.sourceName, mapping.destinationName)
        entity.sourceHash = mapping.sourceName.flatMap { source.hashes[$0] }
        entity.destinationHash = mapping.destinationName.flatMap { destination.hashes[$0] }
        entity.sourceExpression =
            mapping.sourceExpression
            ?? mapping.sourceName.map { .sourceObjects(of: $0, filter: mapping.filter ?? "TRUEPREDICATE") }
        entity.policyClassName = mapping.policyClassName
        entity.userInfo = mapping.userInfo
        let (old, new) = (
            source.properties(of: mapping.sourceName), destination.properties(of: mapping.destinationName)
        )
        entity.attributes = mapping.attributes.map { attribute in
            attribute.definition(implying: new[attribute.name].flatMap { value(of: $0, from: old) })
        }
        entity.relationships = mapping.relationships.map { relationship in
            relationship.definition(
                implying: new[relationship.name].flatMap { links(of: $0, relationship, from: mapping.sourceName) })
        }
        entity.kind = kind(of: entity, isFiltered: mapping.filter != nil || mapping.sourceExpression != nil)
        return entity
    }

    private func kind(of entity: EntityMappingDefinition, isFiltered: Bool) -> EntityMappingDefinition.Kind {
        guard entity.policyClassName == nil else { return .custom }
        guard let name = entity.sourceName else { return .add }
        guard entity.destinationName != nil else { return .remove }
        let new = destination.properties(of: entity.destinationName)
        let keepsEverything = source.properties(of: name).values.allSatisfy {
            $0.isTransient || new[$0.name]?.versionHash(entityName: name) == $0.versionHash(entityName: name)
        }
        let isCopy =
            name == entity.destinationName && !isFiltered && keepsEverything
            && entity.attributes.allSatisfy { $0.expression == .sourceValue($0.name) }
            && entity.relationships.allSatisfy { $0.expression != nil }
        return isCopy ? .copy : .transform
    }

    private func value(of attribute: PropertyDefinition, from old: [String: PropertyDefinition]) -> ExpressionTree? {
        // The store computes a derived attribute.
        guard case .attribute(let details) = attribute.kind, details.derivation == nil,
            let origin = origin(of: attribute, among: old), case .attribute = origin.kind
        else { return nil }
        return .sourceValue(origin.name)
    }

    private func links(of relationship: PropertyDefinition, _ mapping: PropertyMapping, from entity: String?)
        -> ExpressionTree?
    {
        let old = source.properties(of: entity)
        let origin = origin(of: relationship, among: old).flatMap { $0.destination == nil ? nil : $0 }
        guard let sources = mapping.sources ?? origin.map({ .sourceValue($0.name) }) else { return nil }
        if let name = mapping.sourceMappingName { return .destinations(of: sources, mapping: name) }
        guard let target = relationship.destination else { return nil }
        let keys: [String]? = if case .keyPath(.variable("source"), let keys) = sources { keys } else { nil }
        let member = (sources == .variable("source") ? [] : keys).flatMap { source.entity(at: $0, from: entity) }
        let candidates = mappings.filter { _, other in
            destination.entity(other.destinationName, isKindOf: target)
                && member.map { source.entity(other.sourceName, isKindOf: $0) } ?? true
        }
        if let keys, keys.count == 1, member != nil, candidates.count > 1 || destination.hasSubentities(target) {
            return .destinations(of: sources, relationship: keys[0])
        }
        return Self.union(of: candidates.map { .destinations(of: sources, mapping: $0.name) }[...])
    }

    /// Balanced, so that many mappings do not make a deep expression.
    private static func union(of parts: ArraySlice<ExpressionTree>) -> ExpressionTree? {
        let half = parts.count / 2
        guard half > 0, let left = union(of: parts.prefix(half)), let right = union(of: parts.dropFirst(half)) else {
            return parts.first
        }
        return .setOperation(.union, left, right)
    }

    /// The stored property of the same name, or else the one that a renaming identifier points to.
    private func origin(of property: PropertyDefinition, among old: [String: PropertyDefinition]) -> PropertyDefinition?
    {
        let identifier = property.renamingIdentifier ?? property.name
        let renamed = old.values.filter { $0.renamingIdentifier == identifier }.min { $0.name < $1.name }
        return [old[property.name], renamed, old[identifier]].compactMap(\.self).first { !$0.isTransient }
    }
}

/// The entities of a model that need not be valid.
private struct Hierarchy {
    let hashes: [String: Data]
    private let entities: [String: EntityDefinition]
    private let parents: Set<String>

    init(_ model: ModelDefinition) {
        hashes = model.entityHashes
        entities = Dictionary(model.entities.map { ($0.name, $0) }) { first, _ in first }
        parents = Set(model.entities.compactMap(\.parent))
    }

    func hasSubentities(_ name: String) -> Bool { parents.contains(name) }

    func entity(_ name: String?, isKindOf ancestor: String) -> Bool {
        lineage(of: name).contains { $0.name == ancestor }
    }

    /// By name, inherited ones included.
    func properties(of name: String?) -> [String: PropertyDefinition] {
        Dictionary(lineage(of: name).flatMap(\.properties).map { ($0.name, $0) }) { own, _ in own }
    }

    /// Where a path of relationships and collection operators ends.
    func entity(at keys: [String], from start: String?) -> String? {
        keys.filter { !$0.hasPrefix("@") }.reduce(start) { properties(of: $0)[$1]?.destination }
    }

    /// The entity and its ancestors. The limit ends a cycle.
    private func lineage(of name: String?) -> [EntityDefinition] {
        guard let entity = name.flatMap({ entities[$0] }) else { return [] }
        return Array(sequence(first: entity) { $0.parent.flatMap { entities[$0] } }.prefix(entities.count))
    }
}

extension MappingDocument.PropertyMapping {
    fileprivate func definition(implying implied: ExpressionTree?) -> PropertyMappingDefinition {
        var definition = PropertyMappingDefinition(name: name, expression: expression ?? implied)
        definition.userInfo = userInfo
        return definition
    }
}

extension PropertyDefinition {
    /// The entity that a relationship leads to.
    fileprivate var destination: String? {
        if case .relationship(let relationship) = kind { relationship.destination } else { nil }
    }
}
