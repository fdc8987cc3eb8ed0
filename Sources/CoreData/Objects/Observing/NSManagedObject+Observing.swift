import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension _ManagedObjectInitializable where Self: NSManagedObject {
    /// Calls the block on the context's queue after each change of a managed property that the key path reads,
    /// whether by a setter, an inverse, undo, a rollback, a refresh or a merge.
    ///
    /// The key path may lead through relationships, and may end in a computed property.
    public func observe<Value>(
        _ keyPath: KeyPath<Self, Value>, options: NSKeyValueObservingOptions = [],
        changeHandler: @escaping (Self, NSKeyValueObservedChange<Value>) -> Void
    ) -> NSKeyValueObservation {
        let others = (Self.self as? any NSKeyValueObservingCustomization.Type)?.keyPathsAffectingValue(for: keyPath)
        let watch = Watch.start(on: self, named: keyPath._kvcKeyPathString, options: options) { object in
            for other in others ?? [] { _ = other._kvcKeyPathString.map { object.willAccessValue(forKey: $0) } }
            return object[keyPath: keyPath]
        } tell: {
            changeHandler($0, $1)
        }
        return NSKeyValueObservation(watch)
    }

    /// `willChangeValue(forKey:)` for an `@NSManaged` or `@objc` property.
    public func willChangeValue<Value>(for keyPath: KeyPath<Self, Value>) { willChangeValue(forKey: keyPath.key) }

    /// `didChangeValue(forKey:)` for an `@NSManaged` or `@objc` property.
    public func didChangeValue<Value>(for keyPath: KeyPath<Self, Value>) { didChangeValue(forKey: keyPath.key) }

    /// `willChange(_:valuesAt:forKey:)` for an `@NSManaged` or `@objc` property.
    public func willChange<Value>(
        _ kind: NSKeyValueChange, valuesAt indexes: IndexSet, for keyPath: KeyPath<Self, Value>
    ) {
        willChange(kind, valuesAt: indexes, forKey: keyPath.key)
    }

    /// `didChange(_:valuesAt:forKey:)` for an `@NSManaged` or `@objc` property.
    public func didChange<Value>(
        _ kind: NSKeyValueChange, valuesAt indexes: IndexSet, for keyPath: KeyPath<Self, Value>
    ) {
        didChange(kind, valuesAt: indexes, forKey: keyPath.key)
    }

    /// `willChangeValue(forKey:withSetMutation:using:)` for an `@NSManaged` or `@objc` property.
    public func willChangeValue<Value: Hashable>(
        for keyPath: KeyPath<Self, Set<Value>>, withSetMutation mutation: NSKeyValueSetMutationKind,
        using set: Set<Value>
    ) {
        willChangeValue(forKey: keyPath.key, withSetMutation: mutation, using: set)
    }

    /// `didChangeValue(forKey:withSetMutation:using:)` for an `@NSManaged` or `@objc` property.
    public func didChangeValue<Value: Hashable>(
        for keyPath: KeyPath<Self, Set<Value>>, withSetMutation mutation: NSKeyValueSetMutationKind,
        using set: Set<Value>
    ) {
        didChangeValue(forKey: keyPath.key, withSetMutation: mutation, using: set)
    }

    /// Whether the plugin's observers of a stored `@objc dynamic` property are to report a change.
    public func _notifies(_ keyPath: AnyKeyPath, key: String) -> Bool {
        (Self.self as? any NSKeyValueObservingCustomization.Type)?.automaticallyNotifiesObservers(for: keyPath)
            ?? Self.automaticallyNotifiesObservers(forKey: key)
    }
}

extension NSManagedObject {
    /// Observes a key path until the observer is removed or released.
    public func addObserver(
        _ observer: any NSKeyValueObserver, forKeyPath keyPath: String, options: NSKeyValueObservingOptions = [],
        context: UnsafeMutableRawPointer?
    ) {
        let watch = Watch.start(on: self, named: keyPath, options: options) { object -> Any in
            object.value(forKeyPath: keyPath) ?? NSNull()
        } tell: { [weak observer] object, change in
            var values: [NSKeyValueChangeKey: Any] = [.kindKey: NSNumber(value: change.kind.rawValue)]
            (values[.newKey], values[.oldKey]) = (change.newValue, change.oldValue)
            if change.isPrior { values[.notificationIsPriorKey] = NSNumber(value: true) }
            observer?.observeValue(forKeyPath: keyPath, of: object, change: values, context: context)
        }
        requiredWatchers.named.append(
            Watchers.Named(
                observer: ObjectIdentifier(observer), keyPath: keyPath, context: context, token: .init(watch)))
    }

    /// Ends the latest such observation. Stops the program if there is none.
    public func removeObserver(_ observer: any NSKeyValueObserver, forKeyPath keyPath: String) {
        removeObserver(observer, keyPath) { _ in true }
    }

    /// Ends the latest such observation. Stops the program if there is none.
    public func removeObserver(
        _ observer: any NSKeyValueObserver, forKeyPath keyPath: String, context: UnsafeMutableRawPointer?
    ) {
        removeObserver(observer, keyPath) { $0.context == context }
    }

    private func removeObserver(_ observer: AnyObject, _ keyPath: String, where fits: (Watchers.Named) -> Bool) {
        let index = watchers?.named.lastIndex {
            $0.observer == ObjectIdentifier(observer) && $0.keyPath == keyPath && fits($0)
        }
        guard let index else {
            fatalError("\(type(of: observer)) does not observe \"\(keyPath)\" of this \(runtime.entity.name).")
        }
        watchers?.named.remove(at: index)
    }

    /// The object's one publisher, for the `objectWillChange` that the plugin writes.
    ///
    /// It is sent before a setter changes a value, and after a refresh, a merge or a rollback has replaced the values.
    public final func _changePublisher<Publisher: AnyObject>(
        making make: () -> Publisher, sending send: @escaping (Publisher) -> Void
    ) -> Publisher {
        if let known = watchers?.publisher?.object as? Publisher { return known }
        let made = make()
        requiredWatchers.publisher = (made, { send(made) })
        return made
    }

    // MARK: Hooks, which cost an object that nobody observes one test each

    final var requiredWatchers: Watchers {
        let made = watchers ?? Watchers([])
        watchers = made
        return made
    }

    @inline(__always)
    final func willRead(_ property: @autoclosure () -> Property) {
        if watchers != nil || Watch.isAnyReading { willRead(key: property().observedKey) }
    }

    final func willRead(key: String) {
        watchers?.noteAccess(to: key)
        if Watch.isAnyReading { Watch.reading?.depend(on: key, of: self) }
    }

    /// Comes before each tracked change, on both ends of a link.
    @inline(__always)
    final func willChange(_ property: Property) {
        if state.isTracked { willChangeProperty(at: property.index) }
        guard let watchers, !state.isAwakening else { return }
        watchers.callOverride(for: property.observedKey, of: self)
        watchers.willChange(property.observedKey, of: self)
    }

    /// Comes before the values are replaced by others, which may well be the same.
    @inline(__always)
    final func willReplaceValues() {
        if state.isTracked { willChangeProperty(at: nil) }
        watchers?.willChange(nil, of: self)
    }

    /// Comes once a change is whole, so that observers find both ends of each link in agreement.
    @inline(__always)
    final func didFinishChange() {
        if Watchers.areAnyDue { tellDueWatchers(except: nil) }
    }

    /// The other end of a link may be an object that is in no context yet.
    final func tellDueWatchers(except spared: Watchers?) {
        if let graph { DueWatchers.of(graph).tell(except: spared) }
        DueWatchers.of(nil).tell(except: spared)
    }
}

extension Property {
    /// An element counts as its whole composite.
    fileprivate var observedKey: String { String(name.prefix { $0 != "." }) }
}

extension AnyKeyPath {
    fileprivate var key: String {
        guard let key = _kvcKeyPathString else { fatalError("\(self) leads to no @NSManaged or @objc property.") }
        return key
    }
}
