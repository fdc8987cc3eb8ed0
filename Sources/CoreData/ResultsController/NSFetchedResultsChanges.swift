import Foundation
import OpenCoreDataFoundation

/// One batch of a results controller's changes, with what its delegate is told. This is an addition to Apple's API.
public struct NSFetchedResultsChanges: Hashable, Sendable {
    /// A section that came or went.
    public struct Section: Hashable, Sendable {
        /// An insertion or a deletion.
        public let type: NSFetchedResultsChangeType
        /// The position after the batch for an insertion, and before it for a deletion.
        public let index: Int
        /// The value at the section key path, as text.
        public let name: String
    }

    /// A row that came, went, moved or changed.
    public struct Object: Hashable, Sendable {
        /// A move comes without an update.
        public let type: NSFetchedResultsChangeType
        /// The row's object. It is temporary for one that is not saved.
        public let objectID: NSManagedObjectID
        /// The position before the batch, or nil for an insertion.
        public let indexPath: IndexPath?
        /// The position after the batch, or nil for a deletion.
        public let newIndexPath: IndexPath?
    }

    /// Whether `performFetch()` has replaced all the results. The lists are empty then.
    public internal(set) var isReload: Bool = false
    /// The deleted sections, then the inserted ones.
    public internal(set) var sections: [Section] = []
    /// Deletions, insertions, moves and updates, in that order.
    public internal(set) var objects: [Object] = []
}

/// The streams of one controller. They end on any thread.
final class ChangeStreams: Sendable {
    private let continuations: Lock<[UUID: AsyncStream<NSFetchedResultsChanges>.Continuation]> = Lock([:])

    var isEmpty: Bool { continuations.withLock { $0.isEmpty } }

    func make() -> AsyncStream<NSFetchedResultsChanges> {
        let (id, (stream, continuation)) = (UUID(), AsyncStream.makeStream(of: NSFetchedResultsChanges.self))
        continuations.withLock { $0[id] = continuation }
        continuation.onTermination = { [weak self] _ in self?.continuations.withLock { $0[id] = nil } }
        return stream
    }

    func yield(_ changes: NSFetchedResultsChanges) {
        for continuation in continuations.withLock({ $0.values }) { continuation.yield(changes) }
    }

    func finish() {
        for continuation in continuations.withLock({ $0.values }) { continuation.finish() }
    }
}
