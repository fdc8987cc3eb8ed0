import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Says which store each of a graph's objects is in, or would be saved to. It is good until the objects change.
final class StoreFinder {
    private let graph: ObjectGraph
    private let stores: StoreList
    private lazy var members: [GroupMember] = stores.preferred.map(\.member)

    /// It reads all the unsaved changes, so it is made only when links have to decide.
    private(set) lazy var placement: Placement = graph.upstream.withStableKeys {
        let levels = [graph.pending] + graph.upstream.unsavedChanges
        var assigned: [ObjectKey: Int] = [:]
        for object in levels.reversed().flatMap(\.changed) where object.key.isTemporary {
            if let origin = object.origin { assigned[object.key] = origin.tag }
        }
        return Placement(
            levels.map { $0.changeSet() }, assigned: assigned, among: members, schema: stores.schema)
    }

    init(_ graph: ObjectGraph, stores: StoreList) {
        self.graph = graph
        self.stores = stores
    }

    func tag(of key: ObjectKey) -> Int {
        if let tag = graph.pending.reservedKeys[key].tag ?? graph.registeredObject(for: key)?.origin?.tag {
            return tag
        }
        let holders = members.filter { $0.holds(key.entity) }
        // Links cannot lead it into a store that cannot be written, so a seed store costs nothing.
        let writable = holders.count { stores[tag: $0.tag]?.store.isReadOnly == false }
        return (writable > 1 ? placement[key] : nil) ?? (holders.first ?? members[0]).tag
    }

    /// The rows that belong to one of the stores that the query is limited to.
    func filter(_ rows: [Row], inStoresOf query: Query) -> [Row] {
        guard let tags = query.tags else { return rows }
        return rows.filter { tags.contains(tag(of: $0.key)) }
    }

    /// The objects by store, with the stores in the coordinator's order.
    ///
    /// - Throws: An error when a store is read-only, lacks an object's entity, or has been removed.
    func writableGroups(of objects: [NSManagedObject]) throws -> [(entry: StoreList.Entry, objects: [NSManagedObject])]
    {
        let groups = Dictionary(grouping: objects) { tag(of: $0.key) }
        guard groups.keys.allSatisfy({ stores[tag: $0] != nil }) else {
            throw ErrorCode.storeOperation.error("An object's store was removed from the coordinator.")
        }
        return try stores.entries.compactMap { entry in
            guard let group = groups[entry.member.tag] else { return nil }
            try entry.store.requireWritable(group.lazy.map(\.runtime.entity))
            return (entry, group)
        }
    }
}
