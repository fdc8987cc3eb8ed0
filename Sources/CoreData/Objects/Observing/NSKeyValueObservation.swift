import Foundation

public struct NSKeyValueObservingOptions: OptionSet, Sendable {
    public let rawValue: UInt

    public init(rawValue: UInt) { self.rawValue = rawValue }

    public static let new: NSKeyValueObservingOptions = .init(rawValue: 1)
    public static let old: NSKeyValueObservingOptions = .init(rawValue: 2)
    /// The observer is also called at once.
    public static let initial: NSKeyValueObservingOptions = .init(rawValue: 4)
    /// The observer is also called before each change.
    public static let prior: NSKeyValueObservingOptions = .init(rawValue: 8)
}

/// Every change here is a `setting`, also that of a to-many relationship, with the whole old and new collections.
public enum NSKeyValueChange: UInt, Sendable {
    case setting = 1
    case insertion, removal, replacement
}

public struct NSKeyValueChangeKey: RawRepresentable, Hashable, Sendable {
    public let rawValue: String

    public init(rawValue: String) { self.rawValue = rawValue }

    public static let kindKey: NSKeyValueChangeKey = .init(rawValue: "kind")
    public static let newKey: NSKeyValueChangeKey = .init(rawValue: "new")
    public static let oldKey: NSKeyValueChangeKey = .init(rawValue: "old")
    public static let indexesKey: NSKeyValueChangeKey = .init(rawValue: "indexes")
    public static let notificationIsPriorKey: NSKeyValueChangeKey = .init(rawValue: "notificationIsPrior")
}

public struct NSKeyValueObservedChange<Value> {
    public typealias Kind = NSKeyValueChange

    public let kind: Kind = .setting
    /// Nil unless the options have `new`.
    public let newValue: Value?
    /// Nil unless the options have `old`.
    public let oldValue: Value?
    /// Nil, as for every `setting`.
    public let indexes: IndexSet? = nil
    public let isPrior: Bool
}

/// Keeps an observation going until it is invalidated or released, which may happen on any thread.
public final class NSKeyValueObservation: NSObject, Sendable {
    private let watch: Watch

    init(_ watch: Watch) { self.watch = watch }

    deinit { watch.end() }

    public func invalidate() { watch.end() }
}

/// An observer that is added by a key path string. The plugin makes classes that override this method conform.
public protocol NSKeyValueObserver: AnyObject {
    func observeValue(
        forKeyPath keyPath: String?, of object: Any?, change: [NSKeyValueChangeKey: Any]?,
        context: UnsafeMutableRawPointer?)
}

extension NSObjectProtocol {
    /// Where a call of `super` ends. As on Apple's platforms, a change that no class has handled stops the program.
    @_disfavoredOverload
    public func observeValue(
        forKeyPath keyPath: String?, of object: Any?, change: [NSKeyValueChangeKey: Any]?,
        context: UnsafeMutableRawPointer?
    ) {
        fatalError("\(Self.self) was told of a change to \"\(keyPath ?? "")\", and did not handle it.")
    }
}
