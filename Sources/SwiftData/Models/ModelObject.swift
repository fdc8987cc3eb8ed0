@_spi(SwiftData) import CoreData
import OpenCoreDataSchema

/// The managed object behind a model that is in a context.
@usableFromInline
final class ModelObject: NSManagedObject, ValueHolder {
    @exclusivity(unchecked) var reference: WeakReference = WeakReference()
    /// Set when it first gets a model. It is only read while the context lives, and that holds it.
    @exclusivity(unchecked) unowned(unsafe) var binding: EntityBinding?
    /// Both observers and decoded values have to hear of changes.
    @exclusivity(unchecked) var extras: Extras? {
        didSet { if extras != nil { startTracking() } }
    }

    deinit {
        if extras?.hashSeed != nil, isStored { HashSeeds.byAddress.withLock { $0[address] = nil } }
    }

    var identifier: PersistentIdentifier {
        // The engine lets a temporary ID outlast the save only if it has handed one out.
        if !isStored { _ = objectID }
        return PersistentIdentifier(address)
    }

    // MARK: Attributes

    @inlinable @inline(__always)
    func cell<Value: _ManagedValue>(of field: _Field) -> Value? {
        if field.tracking.isActive { noteAccess(to: field) }
        return Value._read(field.key, of: self)
    }

    func read<Value>(_ field: _Field, _ storage: AttributeStorage) -> Value {
        willRead(field)
        if let held = extras?.unstorable[field.index]?.value ?? extras?.decoded[field.index] { return cast(held) }
        do {
            let value: Value = try storage.read(field, from: self)
            if case .archive = storage { requiredExtras.decoded[field.index] = value }
            return value
        } catch {
            return substitute(for: field, because: error)
        }
    }

    func write(_ value: Any, of field: _Field) {
        do {
            try field.storage?.write(value, of: field, to: self)
            extras?.unstorable[field.index] = nil
            // An optional struct whose members are all nil has the same cells as nil. Keep the value itself, so that
            // `address = Address()` can be followed by `address?.city = "Bath"`.
            if case let property = property(for: field.key), property.isComposite, flattened(value) != nil,
                property.cells.contains(where: { storedValue(of: $0).isNull })
            {
                requiredExtras.decoded[field.index] = value
            }
        } catch {
            // A setter cannot throw, so the next save does.
            willChangeValue(forKey: field.name)
            willChange(field)
            requiredExtras.unstorable[field.index] = (value, error)
            didChangeValue(forKey: field.name)
        }
    }

    /// A getter cannot throw. It gives nil or the initial value, and the context does not save what may build on that.
    private func substitute<Value>(for field: _Field, because cause: any Error) -> Value {
        let reason =
            isDeleted || isGone
            ? "Its model has been deleted."
            : cause is DecodingError ? "What is stored is not the JSON of its type." : cause.localizedDescription
        let error = ErrorCode.general.error(
            "\(field.qualifiedName) cannot be read. \(reason)", userInfo: [NSUnderlyingErrorKey: cause])
        let cells = property(for: field.key).cells
        // What a migration left empty has nothing to lose.
        if let cell = cells.first(where: { !storedValue(of: $0).isNull }) { noteUnreadable(cell, because: error) }
        if let optional = Value.self as? any OptionalValue.Type { return cast(optional.init(nilLiteral: ())) }
        guard let initial = field.initial else {
            fatalError("\(error.localizedDescription) Make it optional, or give it an initial value.")
        }
        return cast(initial())
    }

    override func validateForInsert() throws {
        try requireStorable()
        try super.validateForInsert()
    }

    override func validateForUpdate() throws {
        try requireStorable()
        try super.validateForUpdate()
    }

    private func requireStorable() throws {
        guard let (index, failure) = extras?.unstorable.first, let field = binding?.layout.fields[index] else { return }
        throw ErrorCode.validation.error(
            "\(field.qualifiedName) cannot be stored. \(failure.error.localizedDescription)",
            userInfo: [NSUnderlyingErrorKey: failure.error])
    }

    // MARK: Relationships

    func destinations(of field: _Field) -> [NSManagedObject] {
        let relationship = property(for: field.key)
        let found = destinations(of: relationship)
        guard !field.isToMany else { return found }
        // Deleting an object clears its links, but one that is not optional has to be readable until the save.
        if found.isEmpty, !field.isOptional, isDeleted {
            return [committedValues(forKeys: [field.name])[field.name] as? NSManagedObject].compactMap(\.self)
        }
        // Without an inverse, another writer may have left a link to a row that is gone.
        guard relationship.inverse == nil, field.isOptional else { return found }
        for destination in found { destination.willAccessValue(forKey: nil) }
        return found.filter { !$0.isDeleted }
    }

    func link(_ field: _Field, to targets: [ModelObject]) {
        let relationship = property(for: field.key)
        if field.isToMany {
            setMembers(targets, of: relationship)
        } else {
            setDestination(targets.first, of: relationship)
        }
    }

    /// Keeps the links that the other ends have made already.
    func add(_ targets: [ModelObject], to field: _Field) {
        guard field.isToMany else { return targets.isEmpty ? () : link(field, to: targets) }
        for target in targets { addMember(target, to: property(for: field.key)) }
    }

    // MARK: Following the engine

    @usableFromInline func noteAccess(to field: _Field) { registerAccess(to: field) }

    override func willChangeProperty(at index: Int?) {
        guard let binding else { return }
        guard let index else {
            extras?.decoded = [:]
            return binding.layout.fields.forEach(willChange)
        }
        guard let field = binding.fieldsByProperty[index] else { return }
        willChange(field)
        // After the observers, which may read the old value.
        extras?.decoded[field.index] = nil
    }

    override func awake(fromSnapshotEvents flags: NSSnapshotEventType) {
        extras?.decoded = [:]
        if flags.contains(.rollback) { extras?.unstorable = [:] }
    }

    override func didSave() {
        guard let seed = extras?.hashSeed, !isGone else { return }
        HashSeeds.byAddress.withLock { $0[address] = seed }
    }

    /// The model that was inserted goes on as the one that has been updated with its values.
    override func didMerge(into survivor: NSManagedObject) {
        guard let model = reference.target as? any PersistentModel, let survivor = survivor as? ModelObject else {
            return
        }
        _ = model.backing()
        model._modelStorage.object = survivor
        survivor.binding = binding
        guard survivor.reference.target == nil else { return }
        (survivor.reference.target, reference.target) = (model, nil)
        if survivor.extras == nil { survivor.extras = extras.take() }
    }
}
