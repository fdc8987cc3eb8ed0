import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A store's rows as of one moment, until this is released or the store closes. Any thread may read it.
///
/// Unchecked because the lock lends the reader to one thread at a time.
package final class StoreSnapshot: ForwardingReader, @unchecked Sendable {
    package let schema: Schema
    private let lock: NSLock = NSLock()
    private var source: (reader: any StoreReader, lease: AnyObject?)?

    fileprivate init(_ reader: any StoreReader, lease: AnyObject?) {
        schema = reader.schema
        source = (reader, lease)
    }

    package func withReader<Result>(_ body: (any StoreReader) throws -> Result) throws -> Result {
        try lock.withLock {
            guard let source else { throw Self.closedError }
            return try body(source.reader)
        }
    }

    fileprivate static var closedError: NSError {
        ErrorCode.storeOperation.error("The store of this query generation was removed from its coordinator.")
    }

    fileprivate func close() { lock.withLock { source = nil } }
}

/// The snapshots of one store, so that they end with it.
package final class SnapshotList: Sendable {
    private struct Entry {
        weak var snapshot: StoreSnapshot?
    }

    /// Nil once closed.
    private let entries: Lock<[Entry]?> = Lock([])

    package init() {}

    /// - Parameter lease: An object, such as an open read transaction, that keeps the reader's view fixed until it is
    ///   released.
    package func add(_ reader: any StoreReader, lease: AnyObject? = nil) throws -> StoreSnapshot {
        let snapshot = StoreSnapshot(reader, lease: lease)
        try entries.withLock { entries in
            guard let live = entries?.filter({ $0.snapshot != nil }) else { throw StoreSnapshot.closedError }
            entries = live + [Entry(snapshot: snapshot)]
        }
        return snapshot
    }

    package func close() {
        for entry in entries.withLock({ $0.take() }) ?? [] { entry.snapshot?.close() }
    }
}
