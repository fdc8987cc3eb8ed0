import OpenCoreDataFoundation
import OpenCoreDataSchema
import Synchronization

/// What became of one temporary key. Its IDs share it, so that they resolve in every context for as long as they live.
final class TemporaryKey: Sendable {
    private final class Entry: Sendable {
        let identifier: ObjectIdentifier
        weak let key: TemporaryKey?

        init(_ key: TemporaryKey) {
            identifier = ObjectIdentifier(key)
            self.key = key
        }
    }

    private static let live: Lock<[Int64: Entry]> = Lock([:])

    private let number: Int64
    private let successor: Lock<NSManagedObjectID?> = Lock(nil)

    private init(_ number: Int64) { self.number = number }

    deinit {
        Self.live.withLock { if $0[number]?.identifier == ObjectIdentifier(self) { $0[number] = nil } }
    }

    var permanentID: NSManagedObjectID? { successor.withLock { $0 } }

    static func shared(for key: ObjectKey) -> TemporaryKey {
        live.withLock { live in
            if let shared = live[key.number]?.key { return shared }
            let shared = TemporaryKey(key.number)
            live[key.number] = Entry(shared)
            return shared
        }
    }

    /// Whether any temporary ID exists, anywhere in the process.
    static var areInUse: Bool { live.withLock { !$0.isEmpty } }

    /// Gives their permanent IDs to those of the keys that have a temporary one.
    static func settle(_ keys: [ObjectKey], permanentID: (ObjectKey) -> NSManagedObjectID) {
        let shared = live.withLock { live in keys.compactMap { key in live[key.number]?.key.map { (key, $0) } } }
        for (key, temporary) in shared {
            let id = permanentID(key)
            temporary.successor.withLock { $0 = id }
        }
    }
}

extension ObjectKey {
    private static let lastTemporary: Atomic<Int64> = Atomic(0)

    static func temporary(entity: Int) -> ObjectKey {
        ObjectKey(entity: entity, number: lastTemporary.subtract(1, ordering: .relaxed).newValue)
    }
}
