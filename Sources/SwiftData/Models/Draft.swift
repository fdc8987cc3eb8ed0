import CoreData

/// The values of a model that has not been inserted. They cannot be in a managed object yet, since that needs a schema.
final class Draft: ValueHolder {
    private(set) var layout: _ModelLayout
    /// The attributes, by `_Field.index`.
    var values: [Any?]
    /// The relationships that have been set, on both of their sides.
    fileprivate(set) var links: [Int: [Draft]] = [:]
    /// The links that an initializer made before the model's class was known.
    var postponed: [(field: _Field, models: [any PersistentModel])] = []
    weak var model: AnyObject?
    fileprivate(set) weak var group: DraftGroup?
    var registrar: ObservationRegistrar?
    var extras: Extras?
    var issuedAddress: ObjectAddress?
    /// Where the values went when it was inserted.
    private(set) var object: ModelObject?
    private(set) var context: ModelContext?

    init(_ layout: _ModelLayout) {
        self.layout = layout
        values = Array(repeating: nil, count: layout.fields.count)
    }

    var address: ObjectAddress {
        let address = issuedAddress ?? ObjectAddress(newFor: layout.name)
        issuedAddress = address
        return address
    }

    func willRead(_ field: _Field) { noteAccess(to: field) }

    func requiredModel() -> any PersistentModel {
        if let model = model as? any PersistentModel { return model }
        let made = layout.makeModel(_ModelStorage(draft: self, owner: group))
        model = made
        return made
    }

    // MARK: Subclasses

    func postponesLink(to models: [any PersistentModel]) -> Bool {
        layout.parent != nil || models.contains { $0.modelContext?.stack.hasSubclasses(layout) == true }
    }

    func postpone(_ field: _Field, to models: [any PersistentModel]) {
        postponed.append((field, models))
        if layout.parent == nil { models.lazy.compactMap(\.modelContext).first?.postponeInsertion(of: self) }
    }

    /// Takes over the values that subclasses' initializers have set.
    func absorb(_ parts: [Draft], as concrete: _ModelLayout) {
        guard concrete !== layout else { return }
        guard object == nil else {
            fatalError("\(concrete.name) is not in the container's schema. List it among the models.")
        }
        layout = concrete
        values += Array(repeating: nil, count: concrete.fields.count - values.count)
        for part in parts {
            for field in part.layout.ownFields { values[field.index] = part.values[field.index] }
            postponed += part.postponed
            for (index, value) in part.extras?.memory ?? [:] { requiredExtras.memory[index] = value }
        }
    }

    // MARK: Links

    /// The drafts must be in one `DraftGroup`.
    func setLinks(of field: _Field, to targets: [Draft]?) {
        var wanted: Set<ObjectIdentifier> = []
        let (old, new) = (links[field.index] ?? [], targets?.filter { wanted.insert(ObjectIdentifier($0)).inserted })
        willChange(field)
        links[field.index] = new
        let had = Set(old.map(ObjectIdentifier.init))
        let added = (new ?? []).filter { !had.contains(ObjectIdentifier($0)) }
        guard !old.isEmpty || !added.isEmpty, let inverse = layout.inverse(of: field) else { return }
        for former in old where !wanted.contains(ObjectIdentifier(former)) { former.drop(self, from: inverse) }
        for target in added where target !== self || inverse !== field {
            if !inverse.isToMany, let rival = target.links[inverse.index]?.popLast() { rival.drop(target, from: field) }
            target.willChange(inverse)
            target.links[inverse.index, default: []].append(self)
        }
    }

    private func drop(_ other: Draft, from field: _Field) {
        willChange(field)
        links[field.index]?.removeAll { $0 === other }
    }

    // MARK: Inserting

    /// Inserts it with all the drafts that it leads to.
    @discardableResult
    func insert(into context: ModelContext) -> ModelObject {
        let (first, group) = (makeObject(in: context), group)
        var reached = [self]
        var next = 0
        while next < reached.count {
            for (_, targets) in reached[next].links.sorted(by: { $0.key < $1.key }) {
                for target in targets where target.object == nil {
                    target.makeObject(in: context)
                    reached.append(target)
                }
            }
            next += 1
        }
        // The arrays first, since they say in which order their members come.
        for isToMany in [true, false] {
            for draft in reached {
                for (index, targets) in draft.links where draft.layout.fields[index].isToMany == isToMany {
                    draft.object?.add(targets.compactMap(\.object), to: draft.layout.fields[index])
                }
            }
        }
        for draft in reached {
            draft.links = [:]
            _ = (draft.model as? any PersistentModel)?.backing()
        }
        withExtendedLifetime(group) {}
        return first
    }

    @discardableResult
    private func makeObject(in context: ModelContext) -> ModelObject {
        let made = context.makeObject(of: layout)
        if let issuedAddress { made.assumeTemporaryNumber(issuedAddress.number) }
        made.extras = extras.take()
        for (field, value) in zip(layout.fields, exchange(&values, with: [])) {
            if let value { made.write(value, of: field) }
        }
        (object, self.context, made.model) = (made, context, model)
        if let registrar { made.observe(with: registrar) }
        context.managed.insert(made)
        // The engine lets a temporary ID outlast the save only if it has handed one out.
        if issuedAddress != nil { _ = made.objectID }
        return made
    }
}

/// Drafts that have been linked to each other. Their models keep the group alive, and when the last of those is freed,
/// it breaks the cycles that the links make.
final class DraftGroup {
    private var members: [Draft] = []
    /// The group that it was merged into.
    private var successor: DraftGroup?

    deinit {
        for member in members { member.links = [:] }
    }

    /// The one group that has all these drafts from now on.
    static func joining(_ drafts: [Draft]) -> DraftGroup {
        let largest = drafts.compactMap(\.group).max { $0.members.count < $1.members.count } ?? DraftGroup()
        for draft in drafts where draft.group !== largest {
            let former = draft.group
            for member in former.map({ exchange(&$0.members, with: []) }) ?? [draft] {
                member.group = largest
                largest.members.append(member)
            }
            former?.successor = largest
        }
        return largest
    }
}
