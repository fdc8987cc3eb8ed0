import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Has the stores set keys aside for new objects, which gives those their permanent IDs before they are saved.
///
/// The objects keep their temporary keys until the save, since other unsaved rows hold those in their links.
struct KeyReservation {
    let graph: ObjectGraph

    /// Picks the objects with temporary IDs: the graph's own new ones, and those that it has from its upstream.
    static func classify(_ objects: [NSManagedObject], in graph: ObjectGraph) throws
        -> (own: [NSManagedObject], inherited: [NSManagedObject])
    {
        var distinct = MemberList()
        let waiting = objects.filter { $0.objectID.isTemporaryID && distinct.append($0) }
        if let foreign = waiting.first(where: { $0.graph !== graph }) {
            throw ErrorCode.general.error("An object of \(foreign.runtime.entity.name) is not in this context.")
        }
        return (waiting.filter { !$0.state.isStored }, waiting.filter(\.state.isStored))
    }

    func run(for objects: [NSManagedObject], finder: StoreFinder? = nil) throws {
        guard !objects.isEmpty else { return }
        var keys = KeyAssignment()
        for (entry, group) in try (finder ?? StoreFinder(graph, stores: graph.requiredStores())).writableGroups(
            of: objects)
        {
            for (object, key) in zip(group, try newKeys(for: group, in: entry.store)) {
                keys.assign(key.tagged(entry.member.tag), to: object.key)
            }
        }
        var update = AncestorUpdate()
        for object in objects { update.assign(keys[object.key], to: object.key) }
        update.announce(from: graph)
        for object in objects {
            let key = keys[object.key]
            graph.pending.reservedKeys.assign(key, to: object.key)
            graph.identityMap.addAlias(key, for: object)
            let id = graph.objectID(for: key)
            object.runtime.identityLock.withLock { _ in object.cachedID = id }
        }
        graph.events.tellTrackers { $0.noteNewKeys(of: objects) }
    }

    /// Without the store's tag, and in the order of the objects.
    private func newKeys(for objects: [NSManagedObject], in store: NSPersistentStore) throws -> [ObjectKey] {
        guard let backing = store.backing else {
            return try graph.requiredHooks().client(of: store).permanentKeys(for: objects)
        }
        let keys = try KeyAssignment(objects.map(\.key), schema: backing.schema) {
            try backing.reserveKeys(count: $1, for: $0)
        }
        return objects.map { keys[$0.key] }
    }
}
