import CoreData

/// The results of a fetch: first as they are, and then again after each change. This is an addition to Apple's API.
///
/// It follows the context's own changes, saved or not, and what the container's other contexts save. Iterate it where the
/// context is used. Changes that come while an element is being handled give one further element.
public struct ModelResults<Model: PersistentModel>: AsyncSequence {
    /// Holds a results controller for as long as it lives.
    public final class AsyncIterator: AsyncIteratorProtocol {
        private final class Delegate: NSFetchedResultsControllerDelegate {
            var hasChanges: Bool = true

            func controllerDidChangeContent(_ controller: NSFetchedResultsController<any NSFetchRequestResult>) {
                hasChanges = true
            }
        }

        private let results: ModelResults
        private let delegate: Delegate = Delegate()
        private var wakeUps: AsyncStream<Void>.Iterator
        private var fetch: (request: ModelRequest<Model>, controller: NSFetchedResultsController<NSManagedObject>)?
        private var overflowCount: Int = 0

        fileprivate init(_ results: ModelResults) {
            self.results = results
            wakeUps = results.context.inbox.wakeUps().makeAsyncIterator()
        }

        /// The next results, or nil once the task is cancelled.
        public func next(isolation actor: isolated (any Actor)? = #isolation) async throws -> [Model]? {
            while true {
                if let models = try changedResults() { return models }
                var waiting = wakeUps
                guard await waiting.next(isolation: actor) != nil else { return nil }
            }
        }

        private func changedResults() throws -> [Model]? {
            let context = results.context
            context.catchUp()
            context.managed.processPendingChanges()
            if fetch == nil || overflowCount != context.overflowCount {
                let request = try ModelRequest(results.descriptor, in: context)
                let controller = NSFetchedResultsController<NSManagedObject>(
                    fetchRequest: request.make(), managedObjectContext: context.managed, sectionNameKeyPath: nil,
                    cacheName: nil)
                controller.delegate = delegate
                try controller.performFetch()
                (fetch, overflowCount, delegate.hasChanges) = ((request, controller), context.overflowCount, true)
            }
            try fetch?.request.throwPredicateError()
            guard exchange(&delegate.hasChanges, with: false) else { return nil }
            return fetch?.controller.fetchedObjects?.map { context.model(Model.self, of: $0) }
        }
    }

    fileprivate let context: ModelContext
    fileprivate let descriptor: FetchDescriptor<Model>

    /// Each iterator runs the fetch for itself.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }
}

extension ModelContext {
    /// The live results of a fetch. This is an addition to Apple's API.
    ///
    ///     for try await books in context.results(for: FetchDescriptor<Book>()) { show(books) }
    public func results<T>(for descriptor: FetchDescriptor<T>) -> ModelResults<T> {
        ModelResults(context: self, descriptor: descriptor)
    }
}
