import CoreData

/// A model's values before it is inserted, or after.
enum Backing {
    case draft(Draft)
    case object(ModelObject)

    var object: ModelObject? { if case .object(let object) = self { object } else { nil } }

    var holder: any ValueHolder {
        switch self {
        case .draft(let draft): draft
        case .object(let object): object
        }
    }
}

extension _ModelStorage {
    var backing: Backing {
        if let object = object ?? draft?.object { return .object(object) }
        guard let draft else { preconditionFailure("A model has its storage from its initializer on.") }
        return .draft(draft)
    }

    var context: ModelContext? { draft?.context ?? owner as? ModelContext }

    mutating func set(_ field: _Field, to value: Any) {
        switch (field.kind, backing) {
        case (.relationship, _): link(field, to: field.models(in: value))
        case (.memory(let isObserved), let backing):
            if isObserved { backing.holder.willChange(field) }
            backing.holder.requiredExtras.memory[field.index] = value
        case (.attribute, .object(let object)): object.write(value, of: field)
        case (.attribute, .draft(let draft)):
            draft.willChange(field)
            draft[field] = value
        }
    }

    /// Linking a model that is in a context to one that is not inserts the latter.
    mutating func link(_ field: _Field, to models: [any PersistentModel]?) {
        // A model whose deletion was saved stays deleted, though an old array may still list it.
        let targets = models?.filter { $0.backing().object.map { $0.isGone && $0.isStored } != true }
        if case .draft(let draft) = backing {
            guard let context = targets?.lazy.compactMap(\.modelContext).first else {
                let drafts = targets?.map { $0.requiredDraft() }
                if let drafts, !drafts.isEmpty {
                    owner = DraftGroup.joining([draft] + drafts)
                    for target in targets ?? [] { target._modelStorage.owner = owner }
                }
                return draft.setLinks(of: field, to: drafts)
            }
            draft.insert(into: context)
        }
        guard let object = backing.object, !object.isGone, let context else { return }
        object.link(field, to: (targets ?? []).map(context.adopt))
    }
}
