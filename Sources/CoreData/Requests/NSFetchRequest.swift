import Foundation
import OpenCoreDataFoundation

/// Describes a search of one entity: which objects to fetch, in what order, and in what form.
///
/// A request returns managed objects unless `resultType` asks for object IDs, dictionaries or a count. By default the
/// results reflect the context's unsaved changes, except for dictionaries, which come from the store alone. A fetch
/// does not overwrite objects that the context has already read, unless you set `shouldRefreshRefetchedObjects`.
///
/// ```swift
/// let request = NSFetchRequest<Book>(entityName: "Book")
/// request.predicate = NSPredicate(format: "year >= %d", 2000)
/// request.sortDescriptors = [NSSortDescriptor(key: "title", ascending: true)]
/// request.fetchLimit = 20
/// let books = try context.fetch(request)
/// ```
///
/// A request belongs to no context and has no lock, so use it on one thread at a time. Call `fetch(_:)` or
/// `count(for:)` on the context's queue, and use the fetched objects only there.
///
/// A request is checked when it runs. The fetch throws `NSCoreDataError` for an unknown entity or key, for a negative
/// limit, offset or batch size, and for results that are not of `ResultType`. It also throws the store's own errors.
open class NSFetchRequest<ResultType: NSFetchRequestResult>: _FetchRequest {
    private(set) final var settings = FetchSettings()

    /// A request that needs its `entity` set.
    public override init() {}

    /// A request for the entity of this name in the model of the context that runs it.
    public convenience init(entityName: String) {
        self.init()
        settings.entityName = entityName
    }

    /// A view of another request's settings: a change through either shows in both.
    convenience init(sharing settings: FetchSettings) {
        self.init()
        self.settings = settings
    }

    /// The name of the entity to fetch.
    open var entityName: String? { settings.entityName }

    /// The entity to fetch. A request made with a name need not have one.
    open var entity: NSEntityDescription? {
        get { settings.entity }
        set { settings.entity = newValue }
    }

    /// What an object must satisfy. Nil matches all.
    open var predicate: NSPredicate? {
        get { settings.predicate }
        set { settings.predicate = newValue }
    }

    /// The order of the results, most significant first.
    open var sortDescriptors: [NSSortDescriptor]? {
        get { settings.sortDescriptors }
        set { settings.sortDescriptors = newValue }
    }

    /// The form of the results, which must suit `ResultType`. Managed objects by default.
    open var resultType: NSFetchRequestResultType {
        get { settings.resultType }
        set { settings.resultType = newValue }
    }

    /// The most results to return. 0, the default, means no limit.
    open var fetchLimit: Int {
        get { settings.fetchLimit }
        set { settings.fetchLimit = newValue }
    }

    /// The number of results to skip.
    open var fetchOffset: Int {
        get { settings.fetchOffset }
        set { settings.fetchOffset = newValue }
    }

    /// The number of objects whose values are loaded at a time. 0, the default, loads all at once.
    open var fetchBatchSize: Int {
        get { settings.fetchBatchSize }
        set { settings.fetchBatchSize = newValue }
    }

    /// Whether objects of sub-entities match. True by default.
    open var includesSubentities: Bool {
        get { settings.includesSubentities }
        set { settings.includesSubentities = newValue }
    }

    /// Whether the context's unsaved changes count. True by default. Dictionary results never see them.
    open var includesPendingChanges: Bool {
        get { settings.includesPendingChanges }
        set { settings.includesPendingChanges = newValue }
    }

    /// Whether values are read along with the objects' identities. True by default.
    open var includesPropertyValues: Bool {
        get { settings.includesPropertyValues }
        set { settings.includesPropertyValues = newValue }
    }

    /// Whether objects stay faults until they are first used. True by default.
    open var returnsObjectsAsFaults: Bool {
        get { settings.returnsObjectsAsFaults }
        set { settings.returnsObjectsAsFaults = newValue }
    }

    /// Whether objects that the context already has take the store's current values.
    open var shouldRefreshRefetchedObjects: Bool {
        get { settings.shouldRefreshRefetchedObjects }
        set { settings.shouldRefreshRefetchedObjects = newValue }
    }

    /// Relationships whose objects are loaded along with the results.
    open var relationshipKeyPathsForPrefetching: [String]? {
        get { settings.relationshipKeyPathsForPrefetching }
        set { settings.relationshipKeyPathsForPrefetching = newValue }
    }

    /// The columns of dictionary results, as key paths or `NSPropertyDescription`s. Nil means all attributes.
    open var propertiesToFetch: [Any]? {
        get { settings.propertiesToFetch }
        set { settings.propertiesToFetch = newValue }
    }

    /// Whether equal dictionary results are returned once.
    open var returnsDistinctResults: Bool {
        get { settings.returnsDistinctResults }
        set { settings.returnsDistinctResults = newValue }
    }

    /// What dictionary results are grouped by, as key paths or `NSPropertyDescription`s.
    open var propertiesToGroupBy: [Any]? {
        get { settings.propertiesToGroupBy }
        set { settings.propertiesToGroupBy = newValue }
    }

    /// What a group must satisfy.
    open var havingPredicate: NSPredicate? {
        get { settings.havingPredicate }
        set { settings.havingPredicate = newValue }
    }

    open override var affectedStores: [NSPersistentStore]? {
        get { settings.affectedStores }
        set { settings.affectedStores = newValue }
    }

    open override var requestType: NSPersistentStoreRequestType { .fetchRequestType }

    /// A request with the same settings, which change independently.
    open override func copy(with zone: NSZone? = nil) -> Any { NSFetchRequest(sharing: settings.copy()) }

    open override func isEqual(_ object: Any?) -> Bool {
        (object as? NSPersistentStoreRequest)?.fetchSettings.map(settings.isEqual) ?? false
    }

    open override var hash: Int { entityName.hashValue }

    open override var description: String {
        "<NSFetchRequest entity: \(entityName ?? "nil"); predicate: \(predicate?.predicateFormat ?? "nil")>"
    }

    override var fetchSettings: FetchSettings? { settings }
}
