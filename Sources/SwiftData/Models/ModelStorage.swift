import CoreData

/// Where a model's values are. The model itself holds none, so it can be freed and made again without loss.
public struct _ModelStorage {
    /// Set once the model is in a context.
    @usableFromInline var object: ModelObject?
    @usableFromInline var draft: Draft?
    /// Keeps the object's `ModelContext` alive, or the draft's `DraftGroup`.
    var owner: AnyObject?
}

/// What a model's class stores, and what its initializers write to before `self` can be used.
public struct _BackingData<Model> {
    /// The model's accessors use that of its topmost class.
    public var storage: _ModelStorage

    /// Runs for each class of a new model, the subclass first.
    @inlinable
    public init(_ layout: _ModelLayout) { storage = layout.firstStorage() }

    /// Gives a property its first value.
    @inlinable
    public mutating func initialize<Value>(_ field: @autoclosure () -> _Field, to value: Value) {
        if borrowing(storage.draft, { $0.setCell(of: field(), to: value) }) == false { set(field(), to: value) }
    }

    @usableFromInline
    mutating func set(_ field: _Field, to value: Any) {
        // A class that may be one of several cannot be inserted yet, and its subclasses' parts are not the model.
        if let draft = storage.draft, draft.object == nil, let models = field.models(in: value),
            draft.postponesLink(to: models)
        {
            return draft.postpone(field, to: models)
        }
        storage.set(field, to: value)
    }

    /// Gives a property its first value, in an init accessor of the class's own.
    public mutating func setValue<Value>(forKey keyPath: KeyPath<Model, Value>, to value: Value)
    where Model: PersistentModel {
        initialize(Model._modelLayout.requiredField(for: keyPath), to: value)
    }

    /// Leaves the storage empty.
    public mutating func take() -> _ModelStorage { exchange(&storage, with: _ModelStorage()) }
}

/// Stands beside each property, so that the compiler checks that initializers set it.
public struct _NoValue: Sendable {
    /// There is only one value.
    @inlinable public init() {}
}

/// The class of which this thread is making a model for values that exist. Swift runs the properties' initial values in
/// every initializer, and this has them ignored.
struct Loading {
    static let shared: Loading = Loading()

    private let key: pthread_key_t = makeThreadKey(releasing: false)

    /// Layouts are never freed.
    var layout: Unmanaged<_ModelLayout>? {
        get { pthread_getspecific(key).map { .fromOpaque($0) } }
        nonmutating set { pthread_setspecific(key, newValue?.toOpaque()) }
    }
}

extension _ModelLayout {
    /// A new draft, or nothing for a model whose values exist.
    @usableFromInline
    func firstStorage() -> _ModelStorage {
        guard loading.layout?._withUnsafeGuaranteedRef({ $0.descends(from: self) }) == true else {
            return _ModelStorage(draft: Draft(self))
        }
        if parent == nil { loading.layout = nil }
        return _ModelStorage()
    }

    @inline(__always)
    func makeModel(_ storage: consuming _ModelStorage) -> any PersistentModel {
        loading.layout = .passUnretained(self)
        return type.init(_modelStorage: storage)
    }
}

extension _Field {
    /// Nil unless it is a relationship, and has a value.
    func models(in value: Any) -> [any PersistentModel]? {
        relationship == nil ? nil : (value as? any _RelationshipValue)?._models
    }
}
