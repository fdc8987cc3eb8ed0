import Foundation

/// The abstract parent of results that are filled in later. Read them on the context's queue.
open class NSPersistentStoreAsynchronousResult: NSPersistentStoreResult {
    /// The context that executed the request, and that the results belong to.
    public let managedObjectContext: NSManagedObjectContext
    /// A child of the progress that was current when the request was executed. Nil for a plain fetch request.
    public let progress: Progress?
    /// Why there are no results: `NSUserCancelledError` after a cancellation.
    public fileprivate(set) var operationError: (any Error)?

    init(context: NSManagedObjectContext, progress: Progress?) {
        managedObjectContext = context
        self.progress = progress
    }

    /// Gives up the results, unless they have been delivered. Any thread may call it.
    open func cancel() { progress?.cancel() }
}

/// The outcome of a fetch that was given to `NSManagedObjectContext.execute(_:)`.
open class NSAsynchronousFetchResult<ResultType>: NSPersistentStoreAsynchronousResult {
    /// The request that was executed. A plain fetch request is wrapped in one.
    public let fetchRequest: NSAsynchronousFetchRequest<ResultType>
    /// Nil until the fetch has succeeded.
    public internal(set) var finalResult: [ResultType]?

    init(_ request: NSAsynchronousFetchRequest<ResultType>, in context: NSManagedObjectContext, progress: Progress?) {
        fetchRequest = request
        super.init(context: context, progress: progress)
    }

    final func complete(_ fetch: () throws -> [ResultType]) {
        do {
            if progress?.isCancelled == true { throw CocoaError(.userCancelled) }
            let results = try fetch()
            finalResult = results
            // A progress of no units never counts as finished.
            let units = Int64(max(results.count, 1))
            progress?.totalUnitCount = units
            progress?.completedUnitCount = units
        } catch {
            operationError = error
        }
    }
}
