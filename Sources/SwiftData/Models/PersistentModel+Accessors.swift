import CoreData

/// What the accessors of a model's properties call. The declared type picks the overload.
extension PersistentModel {
    /// A type that the row holds as it is.
    @inlinable
    public subscript<Value: _ManagedValue>(_field field: _Field) -> Value {
        @inline(__always) get { borrowing(_modelStorage.object) { $0.cell(of: field) ?? Value._empty } ?? get(field) }
        set {
            // Not borrowed, since an observer of the change could make the model let go of its object.
            if let object = _modelStorage.object { return newValue._write(field.key, of: object) }
            if borrowing(_modelStorage.draft, { $0.setCell(of: field, to: newValue) }) != true {
                set(field, to: newValue)
            }
        }
    }

    /// An optional of such a type.
    @inlinable
    public subscript<Value: _ManagedValue>(_field field: _Field) -> Value? {
        get {
            guard let value = borrowing(_modelStorage.object, { $0.cell(of: field) as Value? }) else {
                return get(field)
            }
            return value
        }
        set {
            if let newValue { self[_field: field] = newValue } else { set(field, to: newValue) }
        }
    }

    /// A double optional, such as `Int??`. Without this overload the compiler would pick the one for `Int?`, which
    /// cannot read the JSON that is stored.
    public subscript<Value: _ManagedValue>(_field field: _Field) -> Value?? {
        get { get(field) }
        set { set(field, to: newValue) }
    }

    /// Any other type.
    @_disfavoredOverload
    public subscript<Value>(_field field: _Field) -> Value {
        get { get(field) }
        set { set(field, to: newValue) }
    }

    /// A property that is not stored. It changes in place, so that a large collection is not copied.
    public subscript<Value>(_transient field: _Field) -> Value {
        get { get(field) }
        _modify {
            var value: Value = get(field)
            set(field, to: ())
            defer { backing().holder.requiredExtras.memory[field.index] = value }
            yield &value
        }
    }

    /// Sets a property between its observers. As in Swift, an observer that sets its own property is not called again.
    public func _set<Value>(
        _ field: _Field, to newValue: Value, willSet: (Value) -> Void = { _ in }, didSet: (Value) -> Void = { _ in }
    ) {
        let extras = backing().holder.requiredExtras
        guard extras.runningObservers.insert(field.index).inserted else { return set(field, to: newValue) }
        defer { extras.runningObservers.remove(field.index) }
        let oldValue: Value? = field.relationship == nil ? get(field) as Value : related(field)
        willSet(newValue)
        set(field, to: newValue)
        didSet(oldValue ?? newValue)
    }

    /// Completes a model whose initializer has just got the use of `self`.
    public func _join() { _ = backing() }

    @usableFromInline
    func get<Value>(_ field: _Field) -> Value {
        let backing = backing()
        switch (field.kind, backing) {
        case (.relationship, _):
            guard let value: Value = related(field) else {
                fatalError("\(field.qualifiedName) has no model, which may have been deleted. Make it optional.")
            }
            return value
        case (.memory(let isObserved), _):
            if isObserved { backing.holder.willRead(field) }
            let extras = backing.holder.requiredExtras
            if extras.memory[field.index] == nil { extras.memory[field.index] = field.initial?() }
            return cast(extras.memory[field.index] ?? ())
        case (.attribute(let storage), .object(let object)): return object.read(field, storage)
        case (.attribute, .draft(let draft)):
            draft.willRead(field)
            guard let value = draft[field] ?? field.initial?() else {
                fatalError("\(field.qualifiedName) has no value.")
            }
            return cast(value)
        }
    }

    @usableFromInline
    func set<Value>(_ field: _Field, to value: Value) {
        if field.relationship != nil, backing().object?.isGone == true, backing().object?.isStored == false {
            _ = requiredDraft()
        }
        _ = backing()
        // On a copy, since observers and the other end of a link may read this model meanwhile.
        var storage = _modelStorage
        storage.set(field, to: value)
        if _modelStorage.object == nil { _modelStorage.owner = storage.owner }
    }

    private func related<Value>(_ field: _Field) -> Value? {
        context?.insertPostponedDrafts()
        backing().holder.willRead(field)
        return field.relationship?._make(relatedModels(field)).map { cast($0) }
    }

    /// Nil for a relationship of a draft that was never set.
    func relatedModels(_ field: _Field) -> [any PersistentModel]? {
        switch backing() {
        case .draft(let draft):
            draft.links[field.index].map { (draft.formerLinks[field.index] ?? []) + $0.map { $0.requiredModel() } }
        case .object(let object): context.map { object.destinations(of: field).map($0.model) }
        }
    }
}
