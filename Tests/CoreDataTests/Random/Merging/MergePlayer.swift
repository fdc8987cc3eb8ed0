import CoreData

/// Plays a `MergeScript` on real contexts and on their reference models, and throws when they differ.
final class MergePlayer {
    struct Mismatch: Error, CustomStringConvertible {
        let description: String
    }

    private let script: MergeScript
    private let scene: Scene
    private let contexts: [NSManagedObjectContext]
    private var references: [ReferenceContext] = []
    private var lastEdits: [LastEdits] = []
    private var store: LinkGraph = LinkGraph()
    private var remaining: ArraySlice<(context: Int, action: MergeScript.Action)>
    private var ids: [Int: NSManagedObjectID] = [:]
    private var inserted: [Int: NSManagedObject] = [:]

    private var hasModel: Bool { script.timing != .mixed }

    init(_ script: MergeScript, on kind: StoreKind) throws {
        self.script = script
        let scene = try Scene(kind, model: LinkGraph.model.build())
        self.scene = scene
        try scene.elsewhere { context in
            let nodes = MergeScript.initialNodes.map { context.add("Node", "\($0)", ["rank": 0]) }
            for link in script.links {
                nodes[link.owner].mutableSetValue(forKey: link.relationship.name).add(nodes[link.member])
            }
        }
        contexts = (0..<script.contextCount).map { _ in
            if script.family == .siblings { return scene.context.makeChild() }
            let root = NSManagedObjectContext(.privateQueue)
            root.persistentStoreCoordinator = scene.coordinator
            return script.family == .roots ? root : root.makeChild()
        }
        for context in contexts.flatMap(\.levels) {
            context.mergePolicy = NSMergePolicy(merge: script.policy)
            context.automaticallyMergesChangesFromParent = true
            context.retainsRegisteredObjects = script.timing == .late || script.contextCount == 2
        }
        // In the end each context saves, and drops what the error policy refuses.
        let ending = contexts.indices.flatMap { index in
            [MergeScript.Action.merge, .save, .rollback].map { (context: index, action: $0) }
        }
        remaining = (script.steps + ending)[...]
        store = try readStore()
        references = contexts.map { _ in ReferenceContext(store) }
        lastEdits = contexts.map { _ in LastEdits() }
        if !hasModel { for context in contexts { context.undoManager = UndoManager() } }
    }

    func play() throws {
        _ = try play(holdingFrom: 0)
        for (index, context) in contexts.enumerated() {
            for level in context.levels.reversed() {
                let graph = try level.performAndWait { try LinkGraph(reading: level) }
                try compare(graph.contents(), with: store.contents(), "context \(index) at rest")
            }
        }
    }

    /// Runs the steps inside a block of each context, so that merges wait. Leaving a context's block lets its merges
    /// run, and those of the contexts further in.
    ///
    /// - Returns: The outermost context whose block is to be left, or nil after the last step.
    private func play(holdingFrom index: Int) throws -> Int? {
        guard index < contexts.count else {
            while let step = remaining.popFirst() {
                let released = try perform(step.action, in: step.context)
                try contexts[step.context].graph.checkInvariants()
                if let released { return released }
            }
            return nil
        }
        while true {
            let released = try contexts[index].performAndWait {
                try didMerge(index)
                return try play(holdingFrom: index + 1)
            }
            if released != index { return released }
        }
    }

    private func didMerge(_ index: Int) throws {
        lastEdits[index].noteMerge()
        guard hasModel else { return }
        references[index].merge(store)
        guard script.timing == .late else { return }
        let reference = references[index]
        try compare(
            LinkGraph(reading: contexts[index]).contents(), with: reference.view.contents(without: reference.deleted),
            inOrder: reference.knowsOrder, "context \(index) after its merges")
    }

    private func perform(_ action: MergeScript.Action, in index: Int) throws -> Int? {
        switch action {
        case .merge: return index
        case .save: try save(index)
        case .rollback:
            contexts[index].rollback()
            lastEdits[index].forget()
            references[index] = ReferenceContext(store)
        default:
            let before = references[index].view
            edit(action, in: index)
            contexts[index].processPendingChanges()
            references[index].touched.formUnion(Self.nodes(differingIn: before, references[index].view))
            return nil
        }
        // Saving and rolling back read parts of the store, so the model needs the merges to know the whole.
        return script.timing == .prompt ? 0 : hasModel ? index : nil
    }

    private func edit(_ action: MergeScript.Action, in index: Int) {
        let context = contexts[index]
        switch action {
        case .insert(let node):
            inserted[node] = context.add("Node", "\(node)", ["rank": 0])
            references[index].view.ranks[node] = 0
        case .delete(let node):
            guard let object = object(node, in: index) else { return }
            context.delete(object)
            references[index].delete(node)
        case .setRank(let node, let rank):
            guard let object = object(node, in: index) else { return }
            object["rank"] = rank
            references[index].view.ranks[node] = rank
        case .link(let from, let relationship, let to, let byInverse):
            guard let owner = object(from, in: index), let member = object(to, in: index) else { return }
            if !byInverse {
                owner.mutableSetValue(forKey: relationship.name).add(member)
            } else if relationship.isOneToMany {
                member[relationship.inverse] = owner
            } else {
                member.mutableSetValue(forKey: relationship.inverse).add(owner)
            }
            references[index].view.link(from, relationship, to)
            lastEdits[index].set(from, relationship, to, isLinked: true)
        case .unlink(let from, let relationship, let to, let byInverse):
            guard let owner = object(from, in: index), let member = object(to, in: index) else { return }
            if !byInverse {
                owner.mutableSetValue(forKey: relationship.name).remove(member)
            } else if relationship.isOneToMany {
                member[relationship.inverse] = nil
                references[index].view.setOwner(nil, relationship, of: to)
            } else {
                member.mutableSetValue(forKey: relationship.inverse).remove(owner)
            }
            references[index].view.unlink(from, relationship, to)
            lastEdits[index].set(from, relationship, to, isLinked: false)
        case .moveToFront(let from, let relationship, let to):
            guard relationship.isOrdered, let owner = object(from, in: index), let member = object(to, in: index),
                case let members = owner.mutableOrderedSetValue(forKey: relationship.name), members.contains(member)
            else { return }
            members.moveObjects(at: [members.index(of: member)], to: 0)
            let others = references[index].view[from, relationship.name].filter { $0 != to }
            references[index].view[from, relationship.name] = [to] + others
        case .read(let node, let relationship):
            _ = object(node, in: index)?[relationship.name]
        case .refresh(let node, let keepingChanges):
            guard let object = object(node, in: index) else { return }
            context.refresh(object, mergeChanges: keepingChanges)
            if !keepingChanges { lastEdits[index].forget() }
        case .undo:
            context.undo()
            lastEdits[index].forget()
        case .save, .rollback, .merge: break
        }
    }

    /// Nil for a node that the context does not know, or knows to be deleted.
    private func object(_ node: Int, in index: Int) -> NSManagedObject? {
        guard !hasModel || references[index].has(node) else { return nil }
        let context = contexts[index]
        let object = ids[node].map(context.object(with:)) ?? inserted[node]
        guard let object, object.managedObjectContext === context else { return nil }
        object.willAccessValue(forKey: nil)
        return object.isDeleted ? nil : object
    }

    private func save(_ index: Int) throws {
        let reference = references[index]
        let (certain, possible) = reference.conflicts(with: store)
        do {
            try contexts[index].saveThrough()
        } catch let error as NSError
            where script.policy == .errorMergePolicyType && error.code == NSManagedObjectMergeError
        {
            guard !hasModel || !certain.isEmpty || !possible.isEmpty else {
                throw Mismatch(description: "context \(index) has no conflict, but threw \(error.localizedDescription)")
            }
            for parent in contexts[index].levels.dropFirst() { parent.performAndWait(parent.rollback) }
            if script.family != .roots { lastEdits[index].forget() }
            return try compare(readStore().contents(), with: store.contents(), "the store after a refused save")
        }
        for parent in contexts.compactMap(\.parent) { parent.performAndWait {} }
        let saved = try readStore()
        guard saved.oneSidedLinks.isEmpty else { throw Mismatch(description: "one-sided: \(saved.oneSidedLinks)") }
        if hasModel { try check(saved, savedBy: reference, certain: certain, possible: possible) }
        let lost = script.policy == .rollbackMergePolicyType ? [] : lastEdits[index].lost(in: saved)
        guard lost.isEmpty else { throw Mismatch(description: "context \(index) lost its edits: \(lost)") }
        lastEdits[index].forget()
        for other in references.indices where other != index {
            lastEdits[other].noteSave(from: store, to: saved)
            references[other].savedElsewhere.formUnion(Self.nodes(differingIn: store, saved))
        }
        (store, references[index]) = (saved, ReferenceContext(saved))
    }

    private func check(_ saved: LinkGraph, savedBy reference: ReferenceContext, certain: Set<Int>, possible: Set<Int>)
        throws
    {
        guard script.policy != .errorMergePolicyType || certain.isEmpty else {
            throw Mismatch(description: "the save missed a conflict on \(certain.sorted())")
        }
        var first: (any Error)?
        for conflicts in possible.reduce([certain], { sets, node in sets + sets.map { $0.union([node]) } }) {
            do {
                let expected = reference.saved(to: store, policy: script.policy, conflicts: conflicts)
                // Where a member goes when a policy takes a link back, or makes it anew, is not promised.
                return try compare(
                    saved.contents(), with: expected.contents(), inOrder: reference.knowsOrder && conflicts.isEmpty,
                    "the store")
            } catch {
                first = first ?? error
            }
        }
        if let first { throw first }
    }

    private func readStore() throws -> LinkGraph {
        let reader = NSManagedObjectContext(.privateQueue)
        reader.persistentStoreCoordinator = scene.coordinator
        return try reader.performAndWait {
            for object in try reader.all("Node") { ids[Int(object.label) ?? -1] = object.objectID }
            return try LinkGraph(reading: reader)
        }
    }

    private func compare(
        _ actual: LinkGraph.Contents, with expected: LinkGraph.Contents, inOrder: Bool = true, _ subject: String
    ) throws {
        let differences = Set(actual.keys).union(expected.keys).sorted()
            .filter { inOrder ? actual[$0] != expected[$0] : actual[$0]?.sorted() != expected[$0]?.sorted() }
            .map { "\($0) is \(actual[$0] ?? []), not \(expected[$0] ?? [])" }
        if !differences.isEmpty { throw Mismatch(description: "in \(subject), \(differences.joined(separator: "; "))") }
    }

    private static func nodes(differingIn first: LinkGraph, _ second: LinkGraph) -> Set<Int> {
        first.nodes.union(second.nodes).filter { node in
            first.ranks[node] != second.ranks[node] || LinkGraph.keys.contains { first[node, $0] != second[node, $0] }
        }
    }
}
