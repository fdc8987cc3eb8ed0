import Foundation

/// Orders objects by the value at one key path, in a fetch request or in memory.
///
/// In an array of descriptors, each one breaks the ties of those before it. Nil comes first in ascending order. Strings
/// sort by their UTF-8 bytes, so "Z" comes before "a", unless you pass a selector that compares them otherwise.
///
/// ```swift
/// request.sortDescriptors = [
///     NSSortDescriptor(key: "year", ascending: false),
///     NSSortDescriptor(key: "title", ascending: true, selector: Selector("localizedStandardCompare:")),
/// ]
/// let books = try context.fetch(request)
/// ```
///
/// A store can sort by a stored attribute with the selectors that `init(key:ascending:selector:)` lists. With a
/// comparator, or a transient or computed key, the fetch loads all matching objects and sorts them in memory.
///
/// A descriptor is immutable and belongs to no queue. Comparing reads the objects' properties, so compare managed
/// objects only on their context's queue.
///
/// The key is not checked until the descriptor is used. An unknown key makes a fetch throw `NSCoreDataError`.
/// `compare(_:to:)` stops the program if the key or the selector is unknown, or if the values have no order.
open class NSSortDescriptor: NSObject, NSCopying {
    private enum Subject: Hashable {
        /// Nil stands for the object itself.
        case key(String?)
        case keyPath(AnyKeyPath)
    }

    private enum Rule: Hashable {
        case selector(Selector)
        case block(Block)
    }

    /// Gives a closure an identity.
    private final class Block: NSObject {
        let compare: Comparator

        init(_ compare: @escaping Comparator) { self.compare = compare }
    }

    private struct Order: Hashable {
        var subject: Subject
        var isAscending: Bool
        var rule: Rule = .selector("compare:")
    }

    private let order: Order

    /// The descriptor as a value that a store can sort by. Nil when only code can answer.
    package var sortKey: SortKey? {
        guard Self.self == NSSortDescriptor.self, let key, let selector,
            let collation = TextCollation(rawValue: selector.description)
        else { return nil }
        return SortKey(keyPath: key, isAscending: ascending, collation: collation)
    }

    package convenience init(_ key: SortKey) {
        self.init(key: key.keyPath, ascending: key.isAscending, selector: Selector(key.collation.rawValue))
    }

    /// Sorts by a dotted key path, or by the objects themselves if it is nil. Strings sort by their UTF-8 bytes.
    public init(key: String?, ascending: Bool) { order = Order(subject: .key(key), isAscending: ascending) }

    /// Sorts with `compare:`, `caseInsensitiveCompare:`, `localizedCompare:`, `localizedCaseInsensitiveCompare:` or
    /// `localizedStandardCompare:`.
    public init(key: String?, ascending: Bool, selector: Selector?) {
        order = Order(subject: .key(key), isAscending: ascending, rule: .selector(selector ?? "compare:"))
    }

    /// Sorts with a closure, which is not called for nil values.
    public init(key: String?, ascending: Bool, comparator cmptr: @escaping Comparator) {
        order = Order(subject: .key(key), isAscending: ascending, rule: .block(Block(cmptr)))
    }

    /// Sorts objects by themselves, in ascending order.
    public override convenience init() { self.init(key: nil, ascending: true) }

    /// Sorts by a Swift key path.
    public convenience init<Root, Value>(keyPath: KeyPath<Root, Value>, ascending: Bool) {
        self.init(Order(subject: .keyPath(keyPath), isAscending: ascending))
    }

    /// Sorts by a Swift key path with a closure, which is not called for nil values.
    public convenience init<Root, Value>(
        keyPath: KeyPath<Root, Value>, ascending: Bool, comparator cmptr: @escaping Comparator
    ) {
        self.init(Order(subject: .keyPath(keyPath), isAscending: ascending, rule: .block(Block(cmptr))))
    }

    private init(_ order: Order) { self.order = order }

    /// The dotted key path. A Swift key path has one when it leads to a property of adapted source.
    open var key: String? {
        switch order.subject {
        case .key(let key): key
        case .keyPath(let keyPath): keyPath._kvcKeyPathString
        }
    }

    /// The Swift key path, if the descriptor was made with one.
    public var keyPath: AnyKeyPath? {
        guard case .keyPath(let keyPath) = order.subject else { return nil }
        return keyPath
    }

    /// Whether smaller values come first.
    open var ascending: Bool { order.isAscending }

    /// The name of the comparison, or nil if a closure compares.
    open var selector: Selector? {
        guard case .selector(let selector) = order.rule else { return nil }
        return selector
    }

    /// Compares two values of the key in ascending order.
    open var comparator: Comparator {
        if case .block(let block) = order.rule { return block.compare }
        return { left, right in trappingErrors { try self.compare(values: Constant(left), Constant(right)) } }
    }

    /// A descriptor for the opposite order.
    open var reversedSortDescriptor: Any {
        guard Self.self == NSSortDescriptor.self else {
            return NSSortDescriptor(key: nil, ascending: false) { self.compare($0, to: $1) }
        }
        return NSSortDescriptor(Order(subject: order.subject, isAscending: !ascending, rule: order.rule))
    }

    /// Compares two objects. Traps if the key or the selector is unknown, or the values have no order.
    open func compare(_ object1: Any, to object2: Any) -> ComparisonResult {
        trappingErrors { try ownComparison(among: [object1, object2])(0, 1) }
    }

    /// Returns the descriptor itself, since it cannot change.
    open func copy(with zone: NSZone? = nil) -> Any { self }

    /// A comparator or a subclass cannot be archived, and makes the coder fail.
    open func encode(with coder: NSCoder) { encodeTree(with: coder) }

    /// Apple's secure decoding forbids evaluation until this is called. Here it is allowed from the start.
    open func allowEvaluation() {}

    /// The key, the direction and the selector, for logs.
    open override var description: String {
        let subject = keyPath.map { "\($0)" } ?? key ?? "self"
        return "(\(subject), \(ascending ? "ascending" : "descending"), \(selector?.description ?? "BLOCK"))"
    }

    /// Whether the class, key, direction and selector agree. Descriptors made with a closure each differ.
    open override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSSortDescriptor else { return false }
        return type(of: other) == Self.self && other.order == order
    }

    /// A hash of the key, the direction and the comparison.
    open override var hash: Int { order.hashValue }

    /// Compares objects by their indices.
    fileprivate func comparison(among objects: [Any]) throws -> (Int, Int) throws -> ComparisonResult {
        if Self.self == NSSortDescriptor.self { return try ownComparison(among: objects) }
        return { self.compare(objects[$0], to: objects[$1]) }
    }

    /// Reads each object's value once.
    private func ownComparison(among objects: [Any]) throws -> (Int, Int) throws -> ComparisonResult {
        let values = try objects.map(value(of:))
        let constants = values.map { Constant($0) }
        let compare: (Int, Int) throws -> ComparisonResult = { [self] left, right in
            guard case .block(let block) = order.rule, constants[left] != .null, constants[right] != .null,
                let first = values[left], let second = values[right]
            else { return try self.compare(values: constants[left], constants[right]) }
            return block.compare(first, second)
        }
        return ascending ? compare : { try compare($1, $0) }
    }

    private func compare(values left: Constant, _ right: Constant) throws -> ComparisonResult {
        let name = selector?.description ?? TextCollation.binary.rawValue
        guard let collation = TextCollation(rawValue: name) else {
            if left == .null || right == .null { return try left.compare(right, collation: .binary) }
            if let receiver = left.publicValue.map({ $0 as AnyObject }),
                let method = _ObjectiveC.members(of: type(of: receiver)).method(for: Selector(name)),
                let result = try method(receiver, [right.publicValue]) as? ComparisonResult
            {
                return result
            }
            let suggestion = Suggestion.sentence(for: name, among: TextCollation.allCases.map(\.rawValue))
            throw ErrorCode.featureUnsupported.error("Linux cannot sort with the selector \(name).\(suggestion)")
        }
        return try left.compare(right, collation: collation)
    }

    private func value(of object: Any) throws -> Any? {
        switch order.subject {
        case .key(nil), .key("self"), .key("SELF"): return object
        case .key(let key?): return try KeyPathReader.value(forKeyPath: key, of: object)
        case .keyPath(let keyPath):
            guard let value = object[keyPath: keyPath] else {
                throw ErrorCode.general.error("The key path \(keyPath) does not apply to \(type(of: object)).")
            }
            return value
        }
    }
}

extension [NSSortDescriptor] {
    /// The objects in the order of the descriptors. Objects that tie keep their order.
    ///
    /// - Throws: An error when a key or a selector is unknown, or values have no order.
    package func sorting<Object>(_ objects: [Object]) throws -> [Object] {
        let erased = objects.map { $0 as Any }
        let comparisons = try map { try $0.comparison(among: erased) }
        let indices = try objects.indices.sorted { left, right in
            for comparison in comparisons {
                let result = try comparison(left, right)
                if result != .orderedSame { return result == .orderedAscending }
            }
            return left < right
        }
        return indices.map { objects[$0] }
    }
}
