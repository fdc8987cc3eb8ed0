import CoreData

/// A class whose instances a `ModelContext` stores. `@Model` supplies the conformance.
///
/// Use a model where its context is used. To name one elsewhere, pass its `persistentModelID`.
public protocol PersistentModel: AnyObject, Observable, Hashable, Identifiable, _RelationshipValue {
    static var _modelLayout: _ModelLayout { get }
    var _modelStorage: _ModelStorage { get set }

    init(_modelStorage: _ModelStorage)
    /// The first values of the properties that subclasses declare. Each part is given once.
    func _takeParts() -> [_ModelStorage]
}

extension PersistentModel {
    /// Temporary until the model is first saved.
    public var persistentModelID: PersistentIdentifier {
        switch backing() {
        case .draft(let draft): PersistentIdentifier(draft.address)
        case .object(let object): object.identifier
        }
    }

    /// The same as `persistentModelID`, unless the class has an `id` of its own.
    public var id: PersistentIdentifier { persistentModelID }

    /// Nil before the model is inserted, and once its deletion is saved or its insertion is rolled back.
    public var modelContext: ModelContext? { backing().object?.isGone == false ? context : nil }

    /// Whether the next save inserts, updates or deletes the model.
    public var hasChanges: Bool { backing().object?.hasChanges == true }

    /// Whether the next save deletes the model.
    public var isDeleted: Bool { backing().object.map { $0.isDeleted && !$0.isGone } == true }

    /// Reads a stored property.
    public func getValue<Value>(forKey keyPath: KeyPath<Self, Value>) -> Value { self[keyPath: keyPath] }

    /// Sets a stored property, without calling its observers. Any other key path stops the program.
    public func setValue<Value>(forKey keyPath: KeyPath<Self, Value>, to newValue: Value) {
        set(layout.requiredField(for: keyPath), to: newValue)
    }

    /// Whether both stand for one stored object, even in different contexts.
    public static func == (lhs: Self, rhs: Self) -> Bool {
        lhs === rhs || lhs.persistentModelID == rhs.persistentModelID
    }

    /// It stays the same when the model is first saved, so the model can be in a set meanwhile.
    public func hash(into hasher: inout Hasher) {
        let address = persistentModelID.address
        if address.store == nil { backing().holder.requiredExtras.hashSeed = address.number }
        hasher.combine(backing().holder.extras?.hashSeed ?? HashSeeds.seed(for: address))
    }
}

extension _ModelLayout {
    func requiredField(for keyPath: AnyKeyPath) -> _Field {
        guard let field = field(for: keyPath) else {
            fatalError("The key path leads to no stored property of \(name).")
        }
        return field
    }
}

/// The temporary numbers of the saved models that were hashed before they were saved, so that the same stored object
/// hashes alike in other contexts.
enum HashSeeds {
    static let byAddress: Lock<[ObjectAddress: Int64]> = Lock([:])

    static func seed(for address: ObjectAddress) -> Int64 { byAddress.withLock { $0[address] } ?? address.number }
}
