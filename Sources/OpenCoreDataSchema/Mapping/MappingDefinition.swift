import Foundation
import OpenCoreDataFoundation

/// A mapping model with nothing left implicit. Files are read into this form, and `NSMappingModel` wraps it.
package struct MappingDefinition: Hashable, Sendable {
    /// In the order in which they run.
    package var entities: [EntityMappingDefinition]
    /// The checksums of the source and the destination model, for a mapping that leaves entities out and so cannot
    /// identify them by its own hashes. Otherwise empty, as in the files that Xcode compiles.
    package var modelChecksums: [String] = []

    package init(entities: [EntityMappingDefinition] = []) { self.entities = entities }
}

package struct EntityMappingDefinition: Hashable, Sendable {
    /// The raw values are Apple's.
    package enum Kind: UInt, Sendable {
        case undefined, custom, add, remove, copy, transform
    }

    package var name: String
    package var kind: Kind
    package var sourceName: String?
    package var sourceHash: Data?
    package var destinationName: String?
    package var destinationHash: Data?
    /// Gives the source objects.
    package var sourceExpression: ExpressionTree?
    package var policyClassName: String?
    package var attributes: [PropertyMappingDefinition] = []
    package var relationships: [PropertyMappingDefinition] = []
    package var userInfo: [String: Constant] = [:]

    package init(name: String, kind: Kind) {
        self.name = name
        self.kind = kind
    }
}

package struct PropertyMappingDefinition: Hashable, Sendable {
    /// The name of the destination's property.
    package var name: String
    package var expression: ExpressionTree?
    package var userInfo: [String: Constant] = [:]

    package init(name: String, expression: ExpressionTree? = nil) {
        self.name = name
        self.expression = expression
    }
}

extension ExpressionTree {
    /// The source objects of an entity mapping.
    package static func sourceObjects(of entity: String, filter: String = "TRUEPREDICATE") -> ExpressionTree {
        let request = ExpressionTree.call(
            .variable("manager"), selector: "fetchRequestForSourceEntityNamed:predicateString:",
            [.constant(.string(entity)), .constant(.string(filter))])
        let context = ExpressionTree.keyPath(.variable("manager"), ["sourceContext"])
        return .function(fetchFunction, [request, context, .constant(.boolean(false))])
    }

    /// A key path on `$source`.
    package static func sourceValue(_ keyPath: String) -> ExpressionTree {
        .keyPath(.variable("source"), keyPath.split(separator: ".").map(String.init))
    }

    /// What an entity mapping has made of some source objects.
    package static func destinations(of sources: ExpressionTree, mapping: String) -> ExpressionTree {
        .call(
            .variable("manager"), selector: "destinationInstancesForEntityMappingNamed:sourceInstances:",
            [.constant(.string(mapping)), sources])
    }

    /// What any entity mapping has made of the members of a source relationship.
    package static func destinations(of sources: ExpressionTree, relationship: String) -> ExpressionTree {
        .call(
            .variable("manager"), selector: "destinationInstancesForSourceRelationshipNamed:sourceInstances:",
            [.constant(.string(relationship)), sources])
    }
}
