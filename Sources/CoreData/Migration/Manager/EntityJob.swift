import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One entity mapping in a running migration, with its names resolved. It does what the default policy does.
final class EntityJob {
    let mapping: NSEntityMapping
    let name: String
    let policy: NSEntityMigrationPolicy
    var associations: Associations
    private unowned let run: MappingRun
    private let sourceEntity: Entity?
    private let destinationEntity: Entity?
    private let hasOwnPolicy: Bool
    private var attributes: [AttributeStep] = []
    private var relationships: [RelationshipStep] = []
    /// The expressions that the steps were made from. A policy may set others as it goes.
    private var expressions: [NSExpression?] = []
    /// The members of the source relationships, for the batch that is being linked.
    private var prefetched: [Property: [ObjectKey: [ObjectKey]]] = [:]

    init(_ mapping: NSEntityMapping, in run: MappingRun) throws {
        let definition = mapping.definition
        func entity(_ name: String?, _ hash: Data?, in schema: Schema, _ side: String) throws -> Entity? {
            try ErrorCode.migration.wrapping("The mapping \(definition.name) does not fit the \(side) model.") {
                guard let entity = try name.map(schema.requireEntity(named:)) else { return nil }
                guard hash == nil || hash == schema.entityHashes[entity.name] else {
                    throw ErrorCode.incompatibleVersionHash.error("It was made for another version of \(entity.name).")
                }
                return entity
            }
        }
        (self.mapping, self.run, name) = (mapping, run, definition.name)
        sourceEntity = try entity(definition.sourceName, definition.sourceHash, in: run.source.schema, "source")
        destinationEntity = try entity(
            definition.destinationName, definition.destinationHash, in: run.destination.schema, "destination")
        hasOwnPolicy = definition.customPolicyName != nil
        policy = try Self.policyClass(of: definition).init(_policy: ())
        associations = Associations(source: run.source, destination: run.destination)
        try makeSteps()
    }

    var batchSize: Int { [sourceEntity, destinationEntity].compactMap { $0?.migrationBatchSize }.min() ?? 200 }

    var hasLinksToMake: Bool { hasOwnPolicy || !relationships.isEmpty }

    /// The variables that are the same for all of its expressions.
    var variables: [String: Constant] {
        [
            NSMigrationManagerKey: .object(Opaque(run.manager)), NSMigrationEntityMappingKey: .object(Opaque(mapping)),
            NSMigrationEntityPolicyKey: .object(Opaque(policy)),
        ]
    }

    // MARK: Source objects

    /// About how many source objects there are. Filters are not asked before the policy has begun.
    func sourceCount() throws -> Int {
        guard let sourceEntity, hasUseForSources else { return 0 }
        return try run.source.count(for: run.request(for: sourceEntity.name, filter: .null))
    }

    func sourceKeys() throws -> [ObjectKey] {
        guard hasUseForSources, let tree = mapping.sourceExpression?.tree ?? allSources else { return [] }
        let keys = try ErrorCode.migration.wrapping("The mapping \(name) cannot get its source objects.") {
            if case .function(ExpressionTree.fetchFunction, let parts) = tree, parts.count == 3,
                let request = try value(of: parts[0]).publicValue as? any AnyFetchRequest,
                try value(of: parts[1]).publicValue as? NSManagedObjectContext === run.source
            {
                return try run.source.keys(for: request.settings)
            }
            return run.source.keys(of: try value(of: tree).managedObjects()).distinct
        }
        // A request may include sub-entities, whose objects are for their own mappings if they have any.
        let mapped = Set(run.jobs.compactMap(\.sourceEntity?.index))
        let others = mapped.intersection(sourceEntity?.subtree.dropFirst() ?? 0..<0)
        return others.isEmpty ? keys : keys.filter { !others.contains($0.entity) }
    }

    private var hasUseForSources: Bool { hasOwnPolicy || destinationEntity != nil }

    private var allSources: ExpressionTree? { sourceEntity.map { .sourceObjects(of: $0.name) } }

    private func value(of tree: ExpressionTree) throws -> Constant {
        try tree.evaluate(with: nil, variables: variables)
    }

    // MARK: The default policy

    func createInstance(from source: NSManagedObject) throws {
        guard let destinationEntity else { return }
        try updateSteps()
        guard source.graph === run.source.graph else {
            throw ErrorCode.entityMigrationPolicy.error("The mapping \(name) was given an object that is not a source.")
        }
        source.fireFault()
        if source.hasChanges { try source.encodeTransformables() }
        let description = run.destination.model.orderedEntities[destinationEntity.index]
        let object = NSManagedObject(entity: description, insertInto: run.destination)
        for step in attributes {
            try naming(step.property) { try step.apply(from: source, to: object, store: run.source) }
        }
        run.manager.associate(sourceInstance: source, withDestinationInstance: object, for: mapping)
    }

    /// Reads what the objects' relationships are made from with a statement for each relationship.
    func prefetchingSources(of objects: [NSManagedObject], _ body: () throws -> Void) throws {
        // Of the many sources of a merged object, the rest are read when their turn comes.
        let keys = objects.compactMap { associations.sources(of: $0).first }.distinct
        let sources = try run.source.loadedObjects(for: keys)
        defer { prefetched = [:] }
        for relationship in relationships.compactMap(\.sourceRelationship) where relationship.kind == .toMany {
            let owners = sources.filter { $0.has(relationship) }.map(\.key)
            let members = try run.source.store().memberKeys(of: relationship, owners: owners)
            prefetched[relationship] = Dictionary(zip(owners, members)) { first, _ in first }
        }
        try withExtendedLifetime(sources, body)
    }

    func createRelationships(of object: NSManagedObject) throws {
        try updateSteps()
        guard object.graph === run.destination.graph else {
            throw ErrorCode.entityMigrationPolicy.error(
                "The mapping \(name) was asked to link an object of another store.")
        }
        let sources = associations.sources(of: object).distinct
        // Links may be queued instead of set only if no policy can read them in the meantime.
        let mayWait = !hasOwnPolicy && run.current === self && relationships.allSatisfy(\.isLookup)
        // A policy may associate objects of other entities too, which have only some of the relationships.
        for step in relationships where object.has(step.property) {
            try naming(step.property) {
                let keys = try sources.flatMap { key in
                    try step.destinations(
                        from: run.source.graph.object(for: key), for: object, in: run, members: members)
                }
                try step.link(object, to: keys.distinct, in: run, mayWait: mayWait)
            }
        }
    }

    private func members(of relationship: Property, owner: NSManagedObject) throws -> [ObjectKey] {
        guard relationship.kind == .toMany, !owner.hasChanges else {
            return owner.destinations(of: relationship).map(\.key)
        }
        return try prefetched[relationship]?[owner.key]
            ?? run.source.store().memberKeys(of: relationship, owners: [owner.key])[0]
    }

    // MARK: Resolving names

    private var propertyMappings: [NSPropertyMapping] {
        (mapping.attributeMappings ?? []) + (mapping.relationshipMappings ?? [])
    }

    private func updateSteps() throws {
        guard hasOwnPolicy, !propertyMappings.map(\.valueExpression).elementsEqual(expressions, by: ===) else { return }
        try makeSteps()
    }

    private func makeSteps() throws {
        (attributes, relationships, expressions) = ([], [], propertyMappings.map(\.valueExpression))
        guard let entity = destinationEntity else { return }
        let implied = mapping.definition.impliedMappings(from: sourceEntity, to: entity).map(NSPropertyMapping.init)
        for item in propertyMappings + implied {
            guard let tree = item.valueExpression?.tree else { continue }
            guard let property = entity.property(named: item.name ?? "") else {
                throw ErrorCode.migration.error(
                    "The mapping \(name) does not fit the destination model. \(entity.unknownKeyMessage(item.name ?? ""))"
                )
            }
            var variables = variables
            variables[NSMigrationPropertyMappingKey] = .object(Opaque(item))
            try naming(property) {
                if property.isRelationship {
                    relationships.append(try RelationshipStep(property, tree, from: sourceEntity, variables: variables))
                } else if property.kind == .attribute, !property.isDerived {
                    attributes.append(try AttributeStep(property, tree, from: sourceEntity, variables: variables))
                }
            }
        }
    }

    private func naming(_ property: Property, _ body: () throws -> Void) throws {
        try ErrorCode.migration.wrapping(
            "The mapping \(name) cannot set \(destinationEntity?.name ?? "").\(property.name).", body)
    }

    private static func policyClass(of definition: EntityMappingDefinition) throws -> NSEntityMigrationPolicy.Type {
        guard let name = definition.customPolicyName else { return NSEntityMigrationPolicy.self }
        guard let type = ClassRegistry.subclass(named: name, { $0 as? NSEntityMigrationPolicy.Type }) else {
            throw ErrorCode.entityMigrationPolicy.error(
                "The mapping \(definition.name) names the policy \(name), and the program has no such subclass of "
                    + "NSEntityMigrationPolicy. Name it as Module.Class, or put it in a file that the plugin adapts.")
        }
        return type
    }
}
