import Foundation
import Observation
import OpenCoreDataFoundation

/// Keeps the results of a fetch request in sections, and reports how they change, so that a list can stay up to date.
///
/// After `performFetch()`, the controller follows its context's unsaved edits, undo and merges for as long as it has a
/// delegate, a stream from `changes()`, or `alwaysTracksChanges` set. To see another context's save, its own context
/// has to merge that save. Dictionary results are not tracked.
///
/// ```swift
/// let request = NSFetchRequest<Book>(entityName: "Book")
/// request.sortDescriptors = ["genre", "title"].map { NSSortDescriptor(key: $0, ascending: true) }
/// let controller = NSFetchedResultsController(
///     fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: "genre", cacheName: nil)
/// controller.delegate = delegate
/// try controller.performFetch()
/// for section in controller.sections ?? [] { print(section.name, section.numberOfObjects) }
/// ```
///
/// Use the controller only on its context's queue. It calls its delegate on that queue, when the context processes its
/// pending changes. It does not retain the delegate.
///
/// `performFetch()` throws the errors of the fetch, and `NSCoreDataError` if the first sort descriptor does not keep
/// each section together. `object(at:)` stops the program for an index path outside the results.
open class NSFetchedResultsController<ResultType: NSFetchRequestResult>: NSObject, Observable {
    /// A change to it takes effect with the next `performFetch()`.
    open private(set) var fetchRequest: NSFetchRequest<ResultType>

    final let core: ResultsCore
    private var cachedObjects: (revision: Int, objects: [ResultType])?
    /// This controller under the result type that delegates are written for.
    private var view: NSFetchedResultsController<any NSFetchRequestResult>?

    /// The controller that a cast has made this one from, which may have no other owner.
    private var original: (any ResultsOwner)?

    /// A placeholder, whose fetch throws.
    public override convenience init() {
        self.init(
            fetchRequest: NSFetchRequest(),
            managedObjectContext: NSManagedObjectContext(concurrencyType: .confinementConcurrencyType),
            sectionNameKeyPath: nil, cacheName: nil)
    }

    /// A controller with no results until `performFetch()`.
    ///
    /// - Parameters:
    ///   - fetchRequest: The request. Its first sort descriptor must keep each section together.
    ///   - context: The context that fetches, and whose changes are followed.
    ///   - sectionNameKeyPath: What names an object's section, or nil for a single section.
    ///   - name: The `cacheName`, or nil for no cache.
    public init(
        fetchRequest: NSFetchRequest<ResultType>, managedObjectContext context: NSManagedObjectContext,
        sectionNameKeyPath: String?, cacheName name: String?
    ) {
        self.fetchRequest = fetchRequest
        core = ResultsCore(
            fetchRequest.settings, context: context, sectionKeyPath: sectionNameKeyPath, cacheName: name)
        super.init()
        core.owner = self
    }

    private init<Other>(viewing other: NSFetchedResultsController<Other>) {
        fetchRequest = NSFetchRequest(sharing: other.fetchRequest.settings)
        core = other.core
    }

    /// Frees the cache of this name, or with nil all of them. A changed request or store needs no call to it.
    open class func deleteCache(withName name: String?) { ResultCache.shared.remove(named: name) }

    /// The name under which `performFetch()` keeps its order and sections in memory, for itself and other controllers.
    ///
    /// They are used only for an equal request on stores that nobody has written to since.
    open var cacheName: String? { core.cacheName }

    /// The context that fetches, and whose changes are followed.
    open var managedObjectContext: NSManagedObjectContext { core.context }

    /// What names an object's section, or nil for a single section.
    open var sectionNameKeyPath: String? { core.sectionKeyPath }

    /// Held weakly. Changes that happened while there was none are reported to the next.
    open var delegate: (any NSFetchedResultsControllerDelegate)? {
        get { core.delegate }
        set { core.delegate = newValue }
    }

    /// Keeps the results current without a delegate, as Observation needs. This is an addition to Apple's API.
    public var alwaysTracksChanges: Bool {
        get { core.alwaysTracksChanges }
        set { core.alwaysTracksChanges = newValue }
    }

    /// Each batch of changes from now on, until the controller is released. This is an addition to Apple's API.
    ///
    /// The controller may have moved on by the time a batch is read, so apply batches to a list of your own.
    public func changes() -> AsyncStream<NSFetchedResultsChanges> {
        defer { core.listenerDidChange() }
        return core.streams.make()
    }

    /// Runs the request.
    ///
    /// - Throws: The request's error, or 134060 when the order tears a section apart. The results then stay as they were.
    open func performFetch() throws {
        if let type = ResultType.self as? NSManagedObject.Type { ClassRegistry.register(type) }
        try core.performFetch()
    }

    /// Nil before the first fetch. With a batch size, prefer `object(at:)`, which makes no object for the other rows.
    open var fetchedObjects: [ResultType]? {
        guard let runs = core.runs else { return nil }
        if let cachedObjects, cachedObjects.revision == core.revision { return cachedObjects.objects }
        let objects = core.results(in: 0..<runs.rowCount).map(typed)
        cachedObjects = (core.revision, objects)
        return objects
    }

    /// Nil before the first fetch. Without a section key path there is always one.
    open var sections: [any NSFetchedResultsSectionInfo]? { core.runs == nil ? nil : core.sectionInfos }

    /// Stops the program for a path outside the results.
    open func object(at indexPath: IndexPath) -> ResultType {
        guard let runs = core.runs, indexPath.count == 2, runs.names.indices.contains(indexPath.section),
            (0..<runs.range(of: indexPath.section).count).contains(indexPath.row)
        else { fatalError("The results controller has no object at \(indexPath).") }
        return typed(core.result(at: runs.range(of: indexPath.section).lowerBound + indexPath.row))
    }

    /// Nil for an object that is not among the results.
    open func indexPath(forObject object: ResultType) -> IndexPath? {
        guard let runs = core.runs else { return nil }
        return core.index(of: object).map(runs.indexPath)
    }

    /// The distinct index titles of the sections, in their order.
    open var sectionIndexTitles: [String] {
        var seen = Set<String>()
        return (sections ?? []).compactMap(\.indexTitle).filter { seen.insert($0).inserted }
    }

    /// The name's first letter in upper case.
    open func sectionIndexTitle(forSectionName sectionName: String) -> String? { sectionName.first?.uppercased() }

    /// The first section with this index title. Stops the program if there is none.
    open func section(forSectionIndexTitle title: String, at sectionIndex: Int) -> Int {
        guard let section = sections?.firstIndex(where: { $0.indexTitle == title }) else {
            fatalError("The results controller has no section for the index title at \(sectionIndex).")
        }
        return section
    }

    open override func isEqual(_ object: Any?) -> Bool { (object as? any ResultsOwner)?.forDelegate.core === core }

    open override var hash: Int { ObjectIdentifier(core).hashValue }

    /// A controller under this result type, sharing its results; any other value as it is.
    ///
    /// Objective-C forgets a controller's result type, so casts between them always succeed. Swift's generics do not.
    public static func _viewing(_ value: Any?) -> Any? {
        guard !(value is NSFetchedResultsController), let view = (value as? any ResultsOwner)?.forDelegate else {
            return value
        }
        if let own = view.core.owner as? NSFetchedResultsController { return own }
        let cast = NSFetchedResultsController(viewing: view)
        cast.original = view.core.owner
        return cast
    }

    private func typed(_ result: AnyObject) -> ResultType {
        guard let typed = result as? ResultType else {
            fatalError(
                "The results controller has a \(type(of: result)), not a \(ResultType.self). "
                    + "Check the entity's class in the model, and the request's result type.")
        }
        return typed
    }
}

extension NSFetchedResultsController: ResultsOwner {
    var forDelegate: NSFetchedResultsController<any NSFetchRequestResult> {
        if let own = self as AnyObject as? NSFetchedResultsController<any NSFetchRequestResult> { return own }
        let made = view ?? NSFetchedResultsController<any NSFetchRequestResult>(viewing: self)
        view = made
        return made
    }
}
