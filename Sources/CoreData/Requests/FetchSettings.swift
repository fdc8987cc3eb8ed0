import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Everything that an `NSFetchRequest` holds, apart from its result type, so that requests of several types can share
/// it and the code that runs them need not be generic.
final class FetchSettings {
    var predicate: NSPredicate?
    var sortDescriptors: [NSSortDescriptor]?
    var resultType: NSFetchRequestResultType = .managedObjectResultType
    var fetchLimit: Int = 0
    var fetchOffset: Int = 0
    var fetchBatchSize: Int = 0
    var includesSubentities: Bool = true
    var includesPendingChanges: Bool = true
    var includesPropertyValues: Bool = true
    var returnsObjectsAsFaults: Bool = true
    var shouldRefreshRefetchedObjects: Bool = false
    var relationshipKeyPathsForPrefetching: [String]?
    var propertiesToFetch: [Any]?
    var returnsDistinctResults: Bool = false
    var propertiesToGroupBy: [Any]?
    var havingPredicate: NSPredicate?
    var affectedStores: [NSPersistentStore]?

    private var name: String?
    private weak var target: NSEntityDescription?
    private var retained: NSEntityDescription?

    /// False for the request of a fetched property, which its entity may own in turn.
    var retainsEntity: Bool = true {
        didSet { retained = retainsEntity ? target : nil }
    }

    init() {}

    init(_ definition: FetchDefinition) {
        name = definition.entity
        predicate = definition.predicate.map { NSPredicate.make($0) }
        sortDescriptors = definition.sortKeys.isEmpty ? nil : definition.sortKeys.map { NSSortDescriptor($0) }
        resultType = NSFetchRequestResultType(rawValue: definition.resultType)
        fetchLimit = definition.limit
        fetchOffset = definition.offset
        fetchBatchSize = definition.batchSize
        includesSubentities = definition.includesSubentities
        includesPendingChanges = definition.includesPendingChanges
        includesPropertyValues = definition.includesPropertyValues
        returnsObjectsAsFaults = definition.returnsObjectsAsFaults
        returnsDistinctResults = definition.returnsDistinctResults
        propertiesToFetch = definition.propertiesToFetch.isEmpty ? nil : definition.propertiesToFetch
        relationshipKeyPathsForPrefetching = definition.prefetchedKeyPaths.isEmpty ? nil : definition.prefetchedKeyPaths
    }

    /// Setting it also sets `entityName`.
    var entity: NSEntityDescription? {
        get { target }
        set { (name, target, retained) = (newValue?.name, newValue, retainsEntity ? newValue : nil) }
    }

    /// Setting it clears `entity`.
    var entityName: String? {
        get { target?.name ?? name }
        set { (name, target, retained) = (newValue, nil, nil) }
    }

    /// The settings that a model file can hold. Grouping, expression columns and comparator blocks are not among them.
    var definition: FetchDefinition {
        var definition = FetchDefinition(entity: entityName, predicate: predicate?.tree)
        definition.sortKeys = sortDescriptors?.compactMap(\.sortKey) ?? []
        definition.resultType = resultType.rawValue
        definition.limit = fetchLimit
        definition.offset = fetchOffset
        definition.batchSize = fetchBatchSize
        definition.includesSubentities = includesSubentities
        definition.includesPendingChanges = includesPendingChanges
        definition.includesPropertyValues = includesPropertyValues
        definition.returnsObjectsAsFaults = returnsObjectsAsFaults
        definition.returnsDistinctResults = returnsDistinctResults
        definition.propertiesToFetch = (propertiesToFetch ?? []).filter { !($0 is NSExpressionDescription) }
            .compactMap(NSPropertyDescription.name(of:))
        definition.prefetchedKeyPaths = relationshipKeyPathsForPrefetching ?? []
        return definition
    }

    /// Points the request at the entity of its name, if there is one.
    func link(in entities: [String: NSEntityDescription]) {
        if let named = entityName.flatMap({ entities[$0] }) { entity = named }
    }

    func copy() -> FetchSettings {
        let copy = FetchSettings()
        copy.entity = entity
        copy.name = name
        copy.predicate = predicate
        copy.sortDescriptors = sortDescriptors
        copy.resultType = resultType
        copy.fetchLimit = fetchLimit
        copy.fetchOffset = fetchOffset
        copy.fetchBatchSize = fetchBatchSize
        copy.includesSubentities = includesSubentities
        copy.includesPendingChanges = includesPendingChanges
        copy.includesPropertyValues = includesPropertyValues
        copy.returnsObjectsAsFaults = returnsObjectsAsFaults
        copy.shouldRefreshRefetchedObjects = shouldRefreshRefetchedObjects
        copy.relationshipKeyPathsForPrefetching = relationshipKeyPathsForPrefetching
        copy.propertiesToFetch = propertiesToFetch
        copy.returnsDistinctResults = returnsDistinctResults
        copy.propertiesToGroupBy = propertiesToGroupBy
        copy.havingPredicate = havingPredicate
        copy.affectedStores = affectedStores
        return copy
    }

    func isEqual(to other: FetchSettings) -> Bool {
        func hashable(_ properties: [Any]?) -> [AnyHashable?] { properties?.map { $0 as? AnyHashable } ?? [] }
        return definition == other.definition && sortDescriptors ?? [] == other.sortDescriptors ?? []
            && havingPredicate == other.havingPredicate && affectedStores == other.affectedStores
            && shouldRefreshRefetchedObjects == other.shouldRefreshRefetchedObjects
            && hashable(propertiesToFetch) == hashable(other.propertiesToFetch)
            && hashable(propertiesToGroupBy) == hashable(other.propertiesToGroupBy)
    }
}
