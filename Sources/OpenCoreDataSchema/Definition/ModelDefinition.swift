import OpenCoreDataFoundation

/// A model as its author wrote it, linked by names and not yet checked. Files are read into this form and written
/// from it; `Schema` is its checked form.
package struct ModelDefinition: Hashable, Sendable {
    package var entities: [EntityDefinition]
    /// Configuration name to entity names.
    package var configurations: [String: [String]] = [:]
    package var fetchTemplates: [String: FetchDefinition] = [:]
    package var versionIdentifiers: [String] = []

    package init(entities: [EntityDefinition] = []) { self.entities = entities }
}

package struct EntityDefinition: Hashable, Sendable {
    package enum CodeGeneration: String, Sendable {
        case wholeClass = "class"
        case extensionOnly = "category"
    }

    package var name: String
    package var className: String?
    package var parent: String?
    package var isAbstract: Bool = false
    /// The properties declared here, without inherited ones.
    package var properties: [PropertyDefinition]
    package var indexes: [IndexDefinition] = []
    /// Each constraint is a list of property names.
    package var uniquenessConstraints: [[String]] = []
    package var versionHashModifier: String?
    package var renamingIdentifier: String?
    package var userInfo: [String: Constant] = [:]
    package var codeGeneration: CodeGeneration?

    package init(name: String, parent: String? = nil, properties: [PropertyDefinition] = []) {
        self.name = name
        self.parent = parent
        self.properties = properties
    }
}

package struct IndexDefinition: Hashable, Sendable {
    package struct Element: Hashable, Sendable {
        /// A property's name, or the name of `expression`.
        package var name: String
        package var expression: ExpressionTree?
        package var isAscending: Bool
        package var isRTree: Bool

        package init(name: String, expression: ExpressionTree? = nil, isAscending: Bool = true, isRTree: Bool = false) {
            self.name = name
            self.expression = expression
            self.isAscending = isAscending
            self.isRTree = isRTree
        }
    }

    /// Empty for the compound indexes of older models.
    package var name: String
    package var elements: [Element]
    package var partialPredicate: PredicateTree?

    package init(name: String, elements: [Element]) {
        self.name = name
        self.elements = elements
    }
}

/// A fetch request kept in a model: a template, or the request of a fetched property.
package struct FetchDefinition: Hashable, Sendable {
    package var entity: String?
    package var predicate: PredicateTree?
    package var sortKeys: [SortKey] = []
    /// The raw value of `NSFetchRequestResultType`.
    package var resultType: UInt = 0
    package var limit: Int = 0
    package var offset: Int = 0
    package var batchSize: Int = 0
    package var includesSubentities: Bool = true
    package var includesPropertyValues: Bool = true
    package var includesPendingChanges: Bool = true
    package var returnsObjectsAsFaults: Bool = true
    package var returnsDistinctResults: Bool = false
    package var propertiesToFetch: [String] = []
    package var prefetchedKeyPaths: [String] = []

    package init(entity: String?, predicate: PredicateTree? = nil) {
        self.entity = entity
        self.predicate = predicate
    }
}
