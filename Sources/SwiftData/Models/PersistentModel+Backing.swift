import CoreData

/// Keeps a model's storage in step with what has become of its values.
extension PersistentModel {
    var context: ModelContext? { _modelStorage.context }

    /// That of the model's own class, which may be a subclass of `Self`.
    var layout: _ModelLayout { type(of: self)._modelLayout }

    func backing() -> Backing {
        let first = _modelStorage
        guard let draft = first.draft else { return first.backing }
        if draft.reference.target == nil {
            draft.reference.target = self
            if layout !== draft.layout { draft.absorb(_takeParts().compactMap(\.draft), as: layout) }
        }
        while let (field, models) = draft.postponed?.first {
            draft.postponed?.removeFirst()
            var storage = _modelStorage
            storage.link(field, to: models)
            if _modelStorage.object == nil { _modelStorage.owner = storage.owner }
        }
        guard let object = draft.object else { return .draft(draft) }
        if object.reference.target == nil { object.reference.target = self }
        _modelStorage = _ModelStorage(object: object, owner: draft.context)
        return .object(object)
    }

    /// For a model that is in no context. One that has left its context becomes a draft again, with its attributes.
    func requiredDraft() -> Draft {
        let object: ModelObject
        switch backing() {
        case .draft(let draft): return draft
        case .object(let former): object = former
        }
        let draft = Draft(layout)
        for field in layout.fields {
            guard let storage = field.storage else { continue }
            func read<Value>(_: Value.Type) -> Any { object.read(field, storage) as Value }
            draft[field] = _openExistential(field.valueType, do: read)
        }
        (draft.reference.target, draft.extras) = (self, object.extras.take())
        draft.extras?.decoded = [:]
        if !object.isStored { draft.issuedAddress = object.address }
        _modelStorage = _ModelStorage(draft: draft)
        return draft
    }
}
