import OpenCoreDataFoundation

/// What `@Model` knows of one class. It does not depend on any schema, so two classes may have one name.
///
/// Unchecked because it does not change once it is made, except under its lock.
public final class _ModelLayout: @unchecked Sendable {
    /// What the class itself declares.
    public struct Parts<Model: PersistentModel> {
        /// In the order of the source.
        public var fields: [_Field] = []
        fileprivate var indexes: [Index] = []
        fileprivate var constraints: [[AnyKeyPath]] = []

        /// Takes the arguments of `#Index`.
        public mutating func addIndexes(_ lists: [PartialKeyPath<Model>]...) { indexes += lists.map { ($0, false) } }

        /// Takes the arguments of the `#Index` that names their kinds.
        public mutating func addIndexes(_ lists: Schema.Index<Model>.Types<Model>...) {
            indexes += lists.map { list -> Index in
                switch list {
                case .binary(let paths): (paths, false)
                case .rtree(let paths): (paths, true)
                }
            }
        }

        /// Takes the arguments of `#Unique`.
        public mutating func addConstraints(_ lists: [PartialKeyPath<Model>]...) { constraints += lists.map { $0 } }
    }

    typealias Index = (keyPaths: [AnyKeyPath], isRTree: Bool)

    let type: any PersistentModel.Type
    /// Without enclosing types.
    let name: String
    let parent: _ModelLayout?
    let ownFields: [_Field]
    /// The inherited ones first.
    let fields: [_Field]
    let indexes: [Index]
    let constraints: [[AnyKeyPath]]
    /// The steps that `persistentModelID` takes, and `id` unless the class has its own.
    let identifierSteps: [KeyPathStep]
    /// Kept here because each use of a static variable is a call into the run time.
    let loading: Loading = .shared
    private let fieldsByStep: [KeyPathStep: _Field]
    private let inverses: Lock<[Int: _Field?]> = Lock([:])

    /// Generated code makes one for each class.
    public init<Model>(_ type: Model.Type, _ describe: (inout Parts<Model>) -> Void) {
        var parts = Parts<Model>()
        describe(&parts)
        (self.type, name) = (type, "\(type)")
        parent = (_getSuperclass(type) as? any PersistentModel.Type)?._modelLayout
        (ownFields, indexes, constraints) = (parts.fields, parts.indexes, parts.constraints)
        fields = (parent?.fields ?? []) + ownFields
        for (index, field) in fields.enumerated().suffix(ownFields.count) { field.index = index }
        fieldsByStep = Dictionary(fields.compactMap { field in field.keyPath.steps?.first.map { ($0, field) } }) { $1 }
        identifierSteps = Model.identifierPaths.compactMap { $0.steps?.first }
    }

    /// Itself first.
    var lineage: some Sequence<_ModelLayout> { sequence(first: self, next: \.parent) }

    func descends(from other: _ModelLayout) -> Bool {
        if self === other { return true }
        return parent?.descends(from: other) == true
    }

    func field(at step: KeyPathStep) -> _Field? { fieldsByStep[step] }

    /// Nil unless the key path leads to a stored property in one step.
    func field(for keyPath: AnyKeyPath) -> _Field? {
        keyPath.steps.flatMap { $0.count == 1 ? field(at: $0[0]) : nil }
    }

    /// The other side of one of its relationships, as the source has it. A store may pair them otherwise.
    func inverse(of field: _Field) -> _Field? {
        if let known = inverses.withLock({ $0[field.index] }) { return known }
        let found = field.declaredInverse ?? field.inferredInverse
        inverses.withLock { $0[field.index] = .some(found) }
        return found
    }
}

extension PersistentModel {
    fileprivate static var identifierPaths: [AnyKeyPath] {
        // In this generic context, the second is always the protocol extension's own.
        [\Self.persistentModelID, \Self.id as KeyPath<Self, PersistentIdentifier>]
    }
}
