import Foundation

extension NotificationCenter {
    /// Calls an `@objc` method of adapted source for each matching notification, until the observer is removed or
    /// released.
    public func addObserver(
        _ observer: Any, selector aSelector: Selector, name aName: Notification.Name?, object anObject: Any?
    ) {
        let target = observer as AnyObject
        let method = _ObjectiveC.requiredMethod(aSelector, of: target)
        let entry = SelectorObserver(
            center: self, target: target, name: aName, sender: anObject.map { $0 as AnyObject }, method: method)
        entry.token = addObserver(forName: aName, object: anObject, queue: nil) { entry.deliver($0) }
        SelectorObserver.add(entry)
    }

    /// Removes an observer of either kind: one with a selector, or the token of a block.
    public func removeObserver(_ observer: AnyObject) { removeObserver(observer, name: nil, object: nil) }

    /// Removes an observer's entries for a name and a sender, where nil stands for any.
    public func removeObserver(_ observer: AnyObject, name aName: Notification.Name?, object anObject: Any?) {
        removeObserver(observer as Any, name: aName, object: anObject)
        let sender = anObject.map { ObjectIdentifier($0 as AnyObject) }
        SelectorObserver.remove(of: ObjectIdentifier(observer)) {
            $0.center === self && (aName == nil || $0.name == aName) && (sender == nil || $0.sender == sender)
        }
    }
}

/// One call of `addObserver(_:selector:name:object:)`.
///
/// Unchecked because `token` is set before the entry can be found, and nothing else changes.
private final class SelectorObserver: @unchecked Sendable {
    /// By the observer's address, which is still known while it is being released.
    private static let entries: Lock<[ObjectIdentifier: [SelectorObserver]]> = Lock([:])

    weak let center: NotificationCenter?
    let name: Notification.Name?
    let sender: ObjectIdentifier?
    var token: Any?
    private weak let target: AnyObject?
    private let address: ObjectIdentifier
    private let method: MemberTable.Method

    init(
        center: NotificationCenter, target: AnyObject, name: Notification.Name?, sender: AnyObject?,
        method: @escaping MemberTable.Method
    ) {
        self.center = center
        self.target = target
        self.name = name
        self.sender = sender.map(ObjectIdentifier.init)
        address = ObjectIdentifier(target)
        self.method = method
    }

    static func add(_ entry: SelectorObserver) {
        remove(of: entry.address) { $0.target == nil }
        entries.withLock { $0[entry.address, default: []].append(entry) }
    }

    static func remove(of address: ObjectIdentifier, where isRemoved: (SelectorObserver) -> Bool) {
        let removed = (entries.withLock { $0[address] } ?? []).filter(isRemoved)
        guard !removed.isEmpty else { return }
        entries.withLock { entries in
            let kept = entries[address]?.filter { entry in !removed.contains { $0 === entry } } ?? []
            entries[address] = kept.isEmpty ? nil : kept
        }
        for entry in removed {
            if let token = entry.token { entry.center?.removeObserver(token) }
        }
    }

    func deliver(_ notification: Notification) {
        guard let target else { return Self.remove(of: address) { $0 === self } }
        _ = trappingErrors { try method(target, [notification]) }
    }
}
