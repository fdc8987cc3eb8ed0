import Foundation

/// A condition that selects objects, either in a fetch request or in memory with `evaluate(with:)`.
///
/// In a format, `%K` stands for a key path and `%@` for a value. Pass values as arguments, so that they need no
/// quoting. A SQLite store runs the predicate as SQL. Parts that need objects, such as a block, are tested in memory.
///
/// ```swift
/// request.predicate = NSPredicate(format: "%K BEGINSWITH[cd] %@ AND year < %d", "author.name", "emile", 1900)
/// let books = try context.fetch(request)
///
/// let hasAuthor = NSPredicate(format: "author != nil")
/// print(hasAuthor.evaluate(with: book))
/// ```
///
/// Nil compares differently in the two places. `title != 'Emma'` does not fetch an object with no title from a SQLite
/// store, but it is true of that object in `evaluate(with:)` and in the in-memory store.
///
/// A predicate is immutable and belongs to no queue. Evaluating it reads the object's properties, so evaluate it
/// against a managed object only on the queue of that object's context.
///
/// `init(format:_:)` stops the program if the format is malformed. For text that an end user typed, use
/// `init(validating:arguments:)`, which throws. An unknown key makes a fetch throw `NSCoreDataError`, and makes
/// `evaluate(with:)` stop the program.
open class NSPredicate: NSObject, NSCopying {
    /// Nil when only a subclass's code can answer.
    let storedTree: PredicateTree?
    /// Nil until the first evaluation.
    private let compiled: Lock<CompiledPredicate?> = Lock(nil)

    /// The predicate as a value. A subclass from another module is opaque, since it may override evaluation.
    package var tree: PredicateTree { transparentTree ?? .opaque(Opaque(self)) }

    private var transparentTree: PredicateTree? {
        let type = type(of: self)
        return type == NSComparisonPredicate.self || type == NSCompoundPredicate.self || type == NSPredicate.self
            ? storedTree : nil
    }

    static var emptyError: NSError {
        ErrorCode.general.error(
            "NSPredicate() holds no condition. Use a format, or override evaluate(with:substitutionVariables:).")
    }

    /// The predicate for a tree, of the subclass that suits it.
    package static func make(_ tree: PredicateTree) -> NSPredicate {
        switch tree {
        case .constant: NSPredicate(tree: tree)
        case .and, .or, .not: NSCompoundPredicate(tree: tree)
        case .comparison: NSComparisonPredicate(tree: tree)
        case .opaque(let opaque): opaque.value as? NSPredicate ?? NSPredicate(tree: tree)
        }
    }

    /// Creates a predicate with no condition, for subclasses that override evaluation.
    public override init() { storedTree = nil }

    init(tree: PredicateTree) { storedTree = tree }

    /// Parses a format that the program supplies, and traps if it is malformed.
    ///
    /// `%K` takes a key path. `%@` and the numeric specifiers take any value, including nil.
    public convenience init(format predicateFormat: String, _ args: Any?...) {
        self.init(adopting: trappingErrors { try PredicateTree(parsing: predicateFormat, arguments: args) })
    }

    /// The same for one argument. Without it, Swift would take the members of a lone `[Any?]` for the arguments.
    public convenience init(format predicateFormat: String, _ argument: Any?) {
        self.init(adopting: trappingErrors { try PredicateTree(parsing: predicateFormat, arguments: [argument]) })
    }

    /// Parses a format that the program supplies, and traps if it is malformed.
    public convenience init(format predicateFormat: String, argumentArray arguments: [Any]?) {
        self.init(adopting: trappingErrors { try PredicateTree(parsing: predicateFormat, arguments: arguments ?? []) })
    }

    /// Parses a format with the arguments of `withVaList`, each of which must suit its specifier.
    public convenience init(format predicateFormat: String, arguments argList: CVaListPointer) {
        let arguments = argList.arguments(for: predicateFormat)
        self.init(adopting: trappingErrors { try PredicateTree(parsing: predicateFormat, arguments: arguments) })
    }

    /// Converts a `#Predicate`. Nil if it reads a property that is neither `@NSManaged` nor `@objc`, or uses an
    /// operation that formats lack.
    public convenience init?<Input: NSObject>(_ predicate: Predicate<Input>) {
        guard let tree = try? MacroReader(input: predicate.variable.key).predicate(predicate.expression) else {
            return nil
        }
        self.init(adopting: tree)
    }

    /// Parses a format that may be malformed, such as one that an end user typed. Apple's Foundation lacks this.
    ///
    /// - Throws: An error that says where the format broke.
    public convenience init(validating predicateFormat: String, arguments: [Any?] = []) throws {
        self.init(adopting: try PredicateTree(parsing: predicateFormat, arguments: arguments))
    }

    /// Creates a predicate that always gives the same answer.
    public convenience init(value: Bool) { self.init(adopting: .constant(value)) }

    /// Creates a predicate that asks a closure, passing it the object and the substitution variables.
    public convenience init(block: @escaping (Any?, [String: Any]?) -> Bool) {
        self.init(adopting: BlockPredicate(block).tree)
    }

    private convenience init(adopting tree: PredicateTree) {
        if let predicate = Self.make(tree) as? Self {
            self.init(becoming: predicate)
        } else {
            self.init(tree: tree)
        }
    }

    /// The predicate as a format string.
    open var predicateFormat: String { storedTree?.format ?? super.description }

    /// The same text as `predicateFormat`.
    open override var description: String { predicateFormat }

    /// Tests an object. Traps if a key is unknown or a value does not suit its operator.
    ///
    /// The first call hashes the constant list of an `IN`, so later calls take the same time however long it is. That
    /// holds for plain values, managed objects and their IDs. Other objects can change, and each call checks them.
    open func evaluate(with object: Any?) -> Bool { evaluate(with: object, substitutionVariables: nil) }

    /// Tests an object, with values for the predicate's variables.
    open func evaluate(with object: Any?, substitutionVariables bindings: [String: Any]?) -> Bool {
        trappingErrors { try currentTest()(Scope(object, variables: bindings?.mapValues { Constant($0) } ?? [:])) }
    }

    /// Works outside the lock, since hashing an object runs the app's code. Two threads may both compile.
    private func currentTest() throws -> (Scope) throws -> Bool {
        if let kept = compiled.withLock({ $0 }), kept.isCurrent { return kept.test }
        guard let storedTree else { throw Self.emptyError }
        let fresh = try CompiledPredicate(storedTree)
        compiled.withLock { $0 = fresh }
        return fresh.test
    }

    /// Returns a predicate with values in place of variables. Use `NSNull()` for nil.
    open func withSubstitutionVariables(_ variables: [String: Any]) -> Self {
        guard let tree = storedTree?.substituting(variables.mapValues { Constant($0) }), tree != storedTree else {
            return self
        }
        guard let predicate = (Self.self == NSPredicate.self ? NSPredicate(tree: tree) : Self.make(tree)) as? Self
        else {
            fatalError("\(Self.self) must override withSubstitutionVariables(_:) to use variables.")
        }
        return predicate
    }

    /// Returns the predicate itself, since it cannot change.
    open func copy(with zone: NSZone? = nil) -> Any { self }

    /// A block or a subclass cannot be archived, and makes the coder fail.
    open func encode(with coder: NSCoder) { encodeTree(with: coder) }

    /// Apple's secure decoding forbids evaluation until this is called. Here it is allowed from the start.
    open func allowEvaluation() {}

    /// Whether both have the same format and values. A block or a subclass equals only itself.
    open override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSPredicate else { return false }
        if other === self { return true }
        guard let tree = transparentTree else { return false }
        return tree.fingerprint == other.transparentTree?.fingerprint
    }

    /// A hash of the format, which is written out at each call.
    open override var hash: Int { transparentTree?.fingerprint.text.hashValue ?? super.hash }
}

extension NSPredicate: ClassCluster {}

private final class BlockPredicate: NSPredicate {
    private let block: (Any?, [String: Any]?) -> Bool

    init(_ block: @escaping (Any?, [String: Any]?) -> Bool) {
        self.block = block
        super.init()
    }

    override var predicateFormat: String { "BLOCKPREDICATE(\(Unmanaged.passUnretained(self).toOpaque()))" }

    override func evaluate(with object: Any?, substitutionVariables bindings: [String: Any]?) -> Bool {
        block(object, bindings)
    }

    override func withSubstitutionVariables(_ variables: [String: Any]) -> Self {
        Self { [block] object, bindings in block(object, variables.merging(bindings ?? [:]) { own, _ in own }) }
    }
}
