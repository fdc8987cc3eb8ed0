import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

/// Deletes saved objects in the store, in one transaction and without loading them. Delete rules apply.
///
///     let request = NSBatchDeleteRequest(fetchRequest: NSFetchRequest(entityName: "Book"))
///     request.resultType = .resultTypeObjectIDs
///     let deleted = (try context.execute(request) as? NSBatchDeleteResult)?.result as? [NSManagedObjectID]
///
/// Contexts go on showing the objects until the deletion is merged into them.
open class NSBatchDeleteRequest: NSPersistentStoreRequest {
    /// The status only, by default.
    open var resultType: NSBatchDeleteRequestResultType = .resultTypeStatusOnly
    /// One for each entity hierarchy.
    private var selections: [FetchSettings]

    /// Deletes what the request would fetch from the store. It is copied, and its limit and offset count.
    public init(fetchRequest fetch: NSFetchRequest<any NSFetchRequestResult>) { selections = [fetch.settings.copy()] }

    /// Deletes those of these objects that are in the store.
    public convenience init(objectIDs objects: [NSManagedObjectID]) {
        self.init(fetchRequest: NSFetchRequest())
        selections = Dictionary(grouping: objects, by: \.runtime.rootName).sorted { $0.key < $1.key }.map { root, ids in
            let settings = FetchSettings()
            settings.entityName = root
            settings.predicate = NSPredicate(format: "SELF IN %@", argumentArray: [ids])
            return settings
        }
    }

    /// What to delete. For IDs of unrelated entities, it covers those of the first by name.
    open var fetchRequest: NSFetchRequest<any NSFetchRequestResult> {
        NSFetchRequest(sharing: selections.first ?? FetchSettings())
    }

    /// Always `.batchDeleteRequestType`.
    open override var requestType: NSPersistentStoreRequestType { .batchDeleteRequestType }

    /// A request with the same settings, which can be changed without affecting this one.
    open override func copy(with zone: NSZone? = nil) -> Any {
        let copy = NSBatchDeleteRequest(objectIDs: [])
        (copy.selections, copy.resultType) = (selections.map { $0.copy() }, resultType)
        return affectingSameStores(copy)
    }
}

extension NSBatchDeleteRequest: ExecutableRequest {
    func run(in context: NSManagedObjectContext) throws -> NSPersistentStoreResult {
        let queries = try selections.map {
            try BatchOperation(graph: context.graph).selection($0, among: affectedStores).query
        }
        var deletion = BatchDeletion(queries: queries)
        deletion.needsKeys = resultType == .resultTypeObjectIDs
        return NSBatchDeleteResult(
            try BatchOperation(graph: context.graph).write(.delete(deletion)), as: resultType, in: context)
    }
}
