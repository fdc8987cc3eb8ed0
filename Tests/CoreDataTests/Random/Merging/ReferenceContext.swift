import CoreData

/// What a context should do, by a three-way merge of plain values: the difference between `base` and `view` is put on
/// top of the store.
struct ReferenceContext {
    /// The store as the context last saw it.
    private(set) var base: LinkGraph
    /// With the unsaved edits. Deleted nodes stay in it, because a merge can bring new links to them.
    var view: LinkGraph
    private(set) var deleted: Set<Int> = []
    /// The nodes whose rows or links the context's edits have touched, and those that other contexts have saved.
    var (touched, savedElsewhere): (Set<Int>, Set<Int>) = ([], [])
    /// False once a merge has met a deletion. A deleted member that a list still shows can then decide its order.
    private(set) var knowsOrder: Bool = true

    init(_ store: LinkGraph) { (base, view) = (store, store) }

    func has(_ node: Int) -> Bool { view.ranks[node] != nil && !deleted.contains(node) }

    mutating func delete(_ node: Int) { deleted.formUnion(view.cascade(from: [node], stoppingAt: deleted)) }

    mutating func merge(_ store: LinkGraph) {
        let gone = base.nodes.subtracting(store.nodes)
        var merged = edits(on: store, policy: .errorMergePolicyType, conflicts: [])
        deleted = deleted.union(merged.cascade(from: gone, stoppingAt: deleted)).subtracting(gone)
        for node in gone { merged.ranks[node] = nil }
        if !deleted.isEmpty, store.contents() != base.contents() { knowsOrder = false }
        (base, view) = (store, merged)
    }

    /// The nodes that a save must find in conflict, and those that it may.
    ///
    /// The second kind are deleted, or were edited to no effect. Whether they conflict depends on when they were read.
    func conflicts(with store: LinkGraph) -> (certain: Set<Int>, possible: Set<Int>) {
        let changed = base.nodes.filter { base.cells(of: $0) != store.cells(of: $0) }
        let (before, after) = (base.contents(without: deleted), view.contents(without: deleted))
        let certain = changed.filter { node in
            has(node) && (LinkGraph.keys + ["rank"]).contains { before["\(node).\($0)"] != after["\(node).\($0)"] }
        }
        return (certain, changed.intersection(touched).union(deleted.intersection(savedElsewhere)).subtracting(certain))
    }

    /// The store after a save that found these conflicts.
    func saved(to store: LinkGraph, policy: NSMergePolicyType, conflicts: Set<Int>) -> LinkGraph {
        let conflicts = conflicts.intersection(store.nodes)
        var result = edits(on: store, policy: policy, conflicts: conflicts)
        let own = policy == .rollbackMergePolicyType ? deleted.subtracting(conflicts) : deleted
        for node in result.cascade(from: own.union(base.nodes.subtracting(store.nodes))) { result.ranks[node] = nil }
        return result
    }

    /// The store with all edits but deletions. Nodes that it has lost are there again, with their unsaved links.
    private func edits(on store: LinkGraph, policy: NSMergePolicyType, conflicts: Set<Int>) -> LinkGraph {
        var result = store
        let reverted = policy == .rollbackMergePolicyType ? conflicts : []
        let dying = deleted.subtracting(reverted).union(base.nodes.subtracting(store.nodes))
        func wins(_ node: Int, _ before: Int?, _ ours: Int?, _ theirs: Int?) -> Bool {
            switch conflicts.contains(node) ? policy : .mergeByPropertyObjectTrumpMergePolicyType {
            case .mergeByPropertyStoreTrumpMergePolicyType: ours != before && theirs == before
            case .overwriteMergePolicyType: true
            case .rollbackMergePolicyType: false
            default: ours != before
            }
        }
        for (node, rank) in view.ranks {
            if store.ranks[node] == nil || wins(node, base.ranks[node], rank, store.ranks[node]) {
                result.ranks[node] = rank
            }
            for relationship in LinkGraph.Relationship.all where relationship.isOneToMany {
                let key = relationship.inverse
                let (before, ours, theirs) = (base[node, key].first, view[node, key].first, store[node, key].first)
                let isReverted = ours != before && !reverted.isDisjoint(with: [node, before, ours].compactMap(\.self))
                guard isReverted || wins(node, before, ours, theirs) else { continue }
                let owner = isReverted ? theirs : ours
                // A policy does not restore a link to a node that is being deleted.
                let isRestored = isReverted || ours == before
                result.setOwner(isRestored && owner.map(dying.contains) == true ? nil : owner, relationship, of: node)
            }
            for relationship in LinkGraph.Relationship.all where !relationship.isOneToMany && !reverted.contains(node) {
                let (before, ours) = (Set(base[node, relationship.name]), Set(view[node, relationship.name]))
                for lost in before.subtracting(ours).subtracting(reverted) { result.unlink(node, relationship, lost) }
                for new in ours.subtracting(before).subtracting(reverted) { result.link(node, relationship, new) }
            }
        }
        for node in result.nodes {
            for key in LinkGraph.orderedKeys {
                let (before, ours, theirs) = (base[node, key], view[node, key], store[node, key])
                let isReordered = ours != before.filter(ours.contains) + ours.filter { !before.contains($0) }
                // A new order goes before the members that it does not know, and mere additions go after them.
                let order = isReordered ? ours + theirs : theirs + ours
                result[node, key].sort { order.firstIndex(of: $0) ?? .max < order.firstIndex(of: $1) ?? .max }
            }
        }
        return result
    }
}
