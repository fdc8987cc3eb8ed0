import OpenCoreDataCRuntime
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds a graph's one object for a key. It does not keep objects alive.
///
/// A weak reference would cost each object another allocation, and slow down every retain. So the table holds
/// unretained addresses. An object must move itself when its key changes and remove itself before it is freed, or the
/// table keeps a dangling pointer. Objects may be freed on any thread, hence the lock. Everything else runs on the
/// graph's queue.
final class IdentityMap {
    private struct Alias {
        weak var object: NSManagedObject?
    }

    weak var graph: ObjectGraph?
    /// No object may be released under this lock, since its deinitializer would take it again.
    private let addresses: Lock<KeyMap<Address>> = Lock(KeyMap())
    /// Further keys that lead to an object: the temporary one that it had, or the permanent one that it will get.
    @exclusivity(unchecked) private var aliases: KeyMap<Alias> = KeyMap()
    private var aliasLimit: Int = 0

    var isEmpty: Bool { count == 0 }

    var count: Int { addresses.withLock { $0.count } }

    var objects: [NSManagedObject] {
        addresses.withLock { $0.compactMap { $1.object } }.filter { !$0.state.isGone }
    }

    /// - Parameter identity: A key with the root of its hierarchy for an entity.
    func object(for identity: ObjectKey) -> NSManagedObject? {
        let object = addresses.withLock { $0[identity]?.object } ?? aliases[identity]?.object
        return object?.state.isGone == false ? object : nil
    }

    /// How many of the first keys lead to no object.
    @inline(__always)
    func countUnknown(atStartOf keys: some Sequence<ObjectKey>, root: Int) -> Int {
        addresses.withLock { addresses in
            var count = 0
            for key in keys {
                let identity = ObjectKey(entity: root, number: key.number)
                guard addresses[identity] == nil, aliases.isEmpty || aliases[identity] == nil else { break }
                count += 1
            }
            return count
        }
    }

    /// It takes the place of any other object with its key.
    func add(_ object: NSManagedObject) {
        if object.identityMap !== self { object.move(to: self) }
        let identity = object.identity
        addresses.withLock { $0[identity] = Address(object) }
        if !aliases.isEmpty { aliases[identity] = nil }
    }

    /// Adds new objects up to the first whose key is taken, and says how many.
    func add(untilKnown objects: ArraySlice<NSManagedObject>) -> Int {
        addresses.withLock { addresses in
            var count = 0
            for object in objects {
                guard addresses.insert(Address(object), forKey: object.identity) else { break }
                object.move(to: self)
                count += 1
            }
            return count
        }
    }

    /// Files an object under its new key, in place of any other object.
    func move(_ object: NSManagedObject, from former: ObjectKey) {
        let (identity, address) = (object.identity, Address(object))
        addresses.withLock {
            $0.removeValue(forKey: ObjectKey(entity: identity.entity, number: former.number)) { $0 == address }
            $0[identity] = address
        }
        if !aliases.isEmpty { aliases[identity] = nil }
    }

    /// Does nothing if another object has taken its key since.
    func remove(_ object: NSManagedObject) {
        let (identity, address) = (object.identity, Address(object))
        addresses.withLock { _ = $0.removeValue(forKey: identity) { $0 == address } }
    }

    /// Makes another key lead to the object too.
    func addAlias(_ key: ObjectKey, for object: NSManagedObject) {
        if aliases.count >= aliasLimit { dropDeadAliases() }
        let identity = ObjectKey(entity: object.runtime.entity.root, number: key.number)
        addresses.withLock { $0[identity] = nil }
        aliases[identity] = Alias(object: object)
    }

    func reserve(_ additional: Int) { addresses.withLock { $0.reserve(additional) } }

    /// Fits the table to the objects that are left.
    func compact() { addresses.withLock { $0.compact() } }

    func removeAll() {
        addresses.withLock { $0 = KeyMap() }
        (aliases, aliasLimit) = (KeyMap(), 0)
    }

    private func dropDeadAliases() {
        for key in aliases.compactMap({ $1.object?.state.isGone == false ? nil : $0 }) { aliases[key] = nil }
        aliasLimit = max(2 * aliases.count, 64)
    }
}

/// Where an object is. Its memory must not have been freed yet.
private struct Address: Equatable {
    private let pointer: UnsafeMutableRawPointer

    init(_ object: NSManagedObject) { pointer = Unmanaged.passUnretained(object).toOpaque() }

    /// Nil once the last reference is gone, even while the deinitializer is still running.
    var object: NSManagedObject? { swift_tryRetain(pointer).map { Unmanaged.fromOpaque($0).takeRetainedValue() } }
}

extension NSManagedObject {
    /// Its primary key within its hierarchy, whatever concrete entity a link claims.
    fileprivate final var identity: ObjectKey { ObjectKey(entity: runtime.root, number: key.number) }
}
