import OpenCoreDataFoundation

package struct PropertyDefinition: Hashable, Sendable {
    /// Indirect, because its cases are large, and loading a model copies each definition many times.
    package indirect enum Kind: Hashable, Sendable {
        case attribute(AttributeDefinition)
        case relationship(RelationshipDefinition)
        case fetched(FetchDefinition)
    }

    package var name: String
    package var kind: Kind
    package var isOptional: Bool
    package var isTransient: Bool = false
    package var isReadOnly: Bool = false
    /// The single-column index of older models.
    package var isIndexed: Bool = false
    package var isIndexedBySpotlight: Bool = false
    package var validationRules: [ValidationRule] = []
    package var versionHashModifier: String?
    package var renamingIdentifier: String?
    package var userInfo: [String: Constant] = [:]

    package init(name: String, kind: Kind, isOptional: Bool = true) {
        self.name = name
        self.kind = kind
        self.isOptional = isOptional
    }
}

/// A predicate that a property's value must satisfy, such as `length <= 20` or `SELF >= 0`.
package struct ValidationRule: Hashable, Sendable {
    package var predicate: PredicateTree
    /// An error code as an integer, or a message as a string.
    package var warning: Constant

    package init(predicate: PredicateTree, warning: Constant) {
        self.predicate = predicate
        self.warning = warning
    }
}

package struct AttributeDefinition: Hashable, Sendable {
    package var type: AttributeType
    package var defaultValue: Constant = .null
    package var valueClassName: String?
    package var transformerName: String?
    package var allowsExternalStorage: Bool = false
    package var isPreservedOnDeletion: Bool = false
    package var allowsCloudEncryption: Bool = false
    package var usesScalarType: Bool = false
    package var derivation: ExpressionTree?
    /// The members of a composite attribute.
    package var elements: [PropertyDefinition] = []

    package init(type: AttributeType) { self.type = type }
}

/// The raw values are Apple's.
package enum DeleteRule: UInt, CaseIterable, Sendable {
    case noAction, nullify, cascade, deny

    /// The name that Xcode shows and writes.
    package var name: String {
        switch self {
        case .noAction: "No Action"
        case .nullify: "Nullify"
        case .cascade: "Cascade"
        case .deny: "Deny"
        }
    }
}

package struct RelationshipDefinition: Hashable, Sendable {
    package var destination: String?
    package var inverse: String?
    package var minCount: Int = 0
    /// 1 for a to-one; 0 or less for a to-many without a limit.
    package var maxCount: Int
    package var isOrdered: Bool
    package var deleteRule: DeleteRule = .nullify

    package var isToMany: Bool { maxCount != 1 }

    package init(destination: String?, inverse: String? = nil, maxCount: Int = 1, isOrdered: Bool = false) {
        self.destination = destination
        self.inverse = inverse
        self.maxCount = maxCount
        self.isOrdered = isOrdered
    }
}
