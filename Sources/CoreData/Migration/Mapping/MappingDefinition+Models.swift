import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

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
