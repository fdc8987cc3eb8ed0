import CoreData

extension Draft {
    /// The drafts must be in one `DraftGroup`.
    func setLinks(of field: _Field, to targets: [Draft]?) {
        var wanted: Set<ObjectIdentifier> = []
        let (old, new) = (links[field.index] ?? [], targets?.filter { wanted.insert(ObjectIdentifier($0)).inserted })
        willChange(field)
        links[field.index] = new
        if !formerLinks.isEmpty { formerLinks[field.index] = nil }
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

    /// Inserts it with all the drafts that it leads to.
    @discardableResult
    func insert(into context: ModelContext) -> ModelObject {
        let first = makeObject(in: context)
        guard let group else { return first }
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
                for (index, models) in draft.formerLinks where draft.layout.fields[index].isToMany == isToMany {
                    let kept = models.filter { $0.modelContext?.stack === context.stack }
                    draft.object?.add(kept.map(context.adopt), to: draft.layout.fields[index])
                }
                for (index, targets) in draft.links where draft.layout.fields[index].isToMany == isToMany {
                    draft.object?.add(targets.compactMap(\.object), to: draft.layout.fields[index])
                }
            }
        }
        for draft in reached {
            (draft.links, draft.formerLinks) = ([:], [:])
            _ = (draft.reference.target as? any PersistentModel)?.backing()
        }
        withExtendedLifetime(group) {}
        return first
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
