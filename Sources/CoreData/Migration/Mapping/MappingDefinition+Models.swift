import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension MappingDefinition {
    func maps(from source: ModelDefinition, to destination: ModelDefinition) -> Bool {
        func abstract(in model: ModelDefinition) -> Set<String> { Set(model.entities.filter(\.isAbstract).map(\.name)) }
        return maps(
            from: source.entityHashes, to: destination.entityHashes,
            abstract: (abstract(in: source), abstract(in: destination)))
    }

    /// Each entity that it names must be there, with its hash if it gives one. It must name all others too, except
    /// abstract ones, whose hashes are part of their descendants', and those that the destination no longer has.
    func maps(
        from source: [String: Data], to destination: [String: Data],
        abstract: (source: Set<String>, destination: Set<String>)
    ) -> Bool {
        func fits(_ name: String?, _ hash: Data?, _ hashes: [String: Data]) -> Bool {
            guard let name else { return true }
            return hashes[name].map { $0 == hash ?? $0 } ?? false
        }
        let unread = Set(source.keys).subtracting(entities.compactMap(\.sourceName)).subtracting(abstract.source)
        let unfilled = Set(destination.keys).subtracting(entities.compactMap(\.destinationName))
        return unread.isDisjoint(with: destination.keys) && unfilled.isSubset(of: abstract.destination)
            && entities.allSatisfy {
                fits($0.sourceName, $0.sourceHash, source) && fits($0.destinationName, $0.destinationHash, destination)
            }
    }
}

extension EntityMappingDefinition {
    /// What a copy mapping does for the properties that it does not list.
    func impliedMappings(from source: Entity?, to destination: Entity?) -> [PropertyMappingDefinition] {
        guard kind == .copy, let source, let destination else { return [] }
        let listed = Set((attributes + relationships).map(\.name))
        return destination.topLevelProperties
            .filter { $0.isStored && !listed.contains($0.name) && source.property(named: $0.name) != nil }
            .map { property in
                let value = ExpressionTree.sourceValue(property.name)
                return PropertyMappingDefinition(
                    name: property.name,
                    expression: property.isRelationship ? .destinations(of: value, relationship: property.name) : value)
            }
    }

    /// The name of its own policy class, if it has one.
    var customPolicyName: String? {
        policyClassName.flatMap { ["", "NSEntityMigrationPolicy"].contains($0) ? nil : $0 }
    }
}

/// The selectors of the migration manager that mapping models call.
enum ManagerSelector: String {
    case request = "fetchRequestForSourceEntityNamed:predicateString:"
    case destinations = "destinationInstancesForEntityMappingNamed:sourceInstances:"
    case relatedDestinations = "destinationInstancesForSourceRelationshipNamed:sourceInstances:"
    case sources = "sourceInstancesForEntityMappingNamed:destinationInstances:"
}

extension ExpressionTree {
    /// The parts of `FUNCTION($manager, selector, "name", argument)`.
    var managerCall: (selector: ManagerSelector, name: String, argument: ExpressionTree)? {
        guard case .call(.variable(NSMigrationManagerKey), let name, let arguments) = self, arguments.count == 2,
            let selector = ManagerSelector(rawValue: name), case .constant(.string(let first)) = arguments[0]
        else { return nil }
        return (selector, first, arguments[1])
    }

    /// The stored property that a plain `$source.name` reads.
    func sourceProperty(of entity: Entity?) -> Property? {
        guard case .keyPath(.variable(NSMigrationSourceObjectKey), let keys) = self else { return nil }
        return entity?.property(named: keys.joined(separator: ".")).flatMap { $0.isStored ? $0 : nil }
    }
}
