import Foundation
import OpenCoreDataFoundation

/// The part of a migration manager that other threads may reach.
final class MigrationProgress {
    /// Unchecked because its closure is called only on the thread that migrates.
    fileprivate struct Observer: @unchecked Sendable {
        let watch: Watch
        /// The object that was added by key path, if any.
        var target: ObjectIdentifier?
        let tell: (_ isPrior: Bool) -> Void
    }

    private let value: Lock<Float> = Lock(0)
    private let error: Lock<(any Error)?> = Lock(nil)
    fileprivate let observers: Lock<[Observer]> = Lock([])

    var fraction: Float { value.withLock { $0 } }

    var cancellation: (any Error)? {
        get { error.withLock { $0 } }
        set { error.withLock { $0 = newValue } }
    }

    func checkCancellation() throws {
        if let cancellation { throw cancellation }
    }

    func set(_ new: Float) {
        guard new != fraction else { return }
        let active = observers.withLock { observers in
            observers.removeAll { !$0.watch.isActive }
            return observers
        }
        for observer in active { observer.tell(true) }
        value.withLock { $0 = new }
        for observer in active where observer.watch.isActive { observer.tell(false) }
    }

    fileprivate func watch(
        options: NSKeyValueObservingOptions, target: ObjectIdentifier? = nil,
        tell: @escaping (NSKeyValueObservedChange<Float>) -> Void
    ) -> Watch {
        var old: Float?
        let observer = Observer(watch: Watch(), target: target) { [unowned self] isPrior in
            if isPrior { old = fraction }
            guard !isPrior || options.contains(.prior) else { return }
            tell(
                NSKeyValueObservedChange(
                    newValue: options.contains(.new) && !isPrior ? fraction : nil,
                    oldValue: options.contains(.old) ? old : nil, isPrior: isPrior))
        }
        if options.contains(.initial) { observer.tell(false) }
        observers.withLock { $0.append(observer) }
        return observer.watch
    }
}

extension NSObjectProtocol where Self: NSMigrationManager {
    /// Calls the block each time that `migrationProgress` changes, on the thread that migrates.
    public func observe(
        _ keyPath: KeyPath<Self, Float>, options: NSKeyValueObservingOptions = [],
        changeHandler: @escaping (Self, NSKeyValueObservedChange<Float>) -> Void
    ) -> NSKeyValueObservation {
        NSKeyValueObservation(
            progress.watch(options: options) { [weak self] change in self.map { changeHandler($0, change) } })
    }
}

extension NSMigrationManager {
    /// Observes `migrationProgress` until the observer is removed or released. Any other key path stops the program.
    public func addObserver(
        _ observer: any NSKeyValueObserver, forKeyPath keyPath: String, options: NSKeyValueObservingOptions = [],
        context: UnsafeMutableRawPointer?
    ) {
        guard keyPath == "migrationProgress" else {
            fatalError("Of a migration manager, only migrationProgress can be observed, not \"\(keyPath)\".")
        }
        _ = progress.watch(options: options, target: ObjectIdentifier(observer)) { [weak self, weak observer] change in
            var values: [NSKeyValueChangeKey: Any] = [.kindKey: NSNumber(value: change.kind.rawValue)]
            values[.newKey] = change.newValue.map { NSNumber(value: $0) }
            values[.oldKey] = change.oldValue.map { NSNumber(value: $0) }
            if change.isPrior { values[.notificationIsPriorKey] = NSNumber(value: true) }
            observer?.observeValue(forKeyPath: keyPath, of: self, change: values, context: context)
        }
    }

    /// Ends the observer's latest observation.
    public func removeObserver(
        _ observer: any NSKeyValueObserver, forKeyPath keyPath: String, context: UnsafeMutableRawPointer? = nil
    ) {
        let target = ObjectIdentifier(observer)
        progress.observers.withLock { $0.last { $0.target == target && $0.watch.isActive } }?.watch.end()
    }
}
