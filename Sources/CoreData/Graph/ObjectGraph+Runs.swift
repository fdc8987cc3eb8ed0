import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds or makes many objects at once. It works in runs of one entity and one store, so that what their objects share
/// is looked up once, and the identity map is locked twice a run instead of twice an object.
extension ObjectGraph {
    /// Short enough that a run's objects are still in the processor's cache when they are registered.
    private static var runLength: Int { 256 }

    /// Like `object(for:)` for each row.
    func objects(for rows: [Row]) -> [NSManagedObject] {
        let areAging = expiresRows
        return objects(for: rows.map(\.key), known: { object(for: rows[$0]) }) { object, index, _, origin in
            object.becomeFault(for: rows[index].key, origin: origin, row: rows[index])
            object.state.didLoad()
            if areAging { object.startAging() }
        }
    }

    /// Like `object(for:)` for each key.
    ///
    /// - Parameter size: Unless it is 0, the faults without values load that many at a time.
    func objects(for keys: [ObjectKey], inBatchesOf size: Int = 0, prefetching routes: [[Property]] = [])
        -> [NSManagedObject]
    {
        let batches = (size == 0 ? [] : Array(stride(from: 0, to: keys.count, by: size))).map {
            FaultBatch(keys: keys[$0...].prefix(size), prefetchedRoutes: routes)
        }
        func known(_ index: Int) -> NSManagedObject {
            let object = object(for: keys[index])
            if size > 0, !object.state.hasRow { object.batch = batches[index / size] }
            return object
        }
        return objects(for: keys, known: known) { object, index, entity, origin in
            object.becomeFault(for: keys[index], origin: origin, row: entity.emptyRow)
            if size > 0 { object.batch = batches[index / size] }
        }
    }

    /// - Parameters:
    ///   - known: Gives the object at an index the general way, when the context may have it already.
    ///   - fill: Makes a new object the fault at an index.
    @inline(__always)
    private func objects(
        for keys: [ObjectKey], known: (Int) -> NSManagedObject,
        fill: (NSManagedObject, Int, EntityRuntime, StoreOrigin?) -> Void
    ) -> [NSManagedObject] {
        var objects: [NSManagedObject] = []
        objects.reserveCapacity(keys.count)
        if keys.count > 1 { identityMap.reserve(keys.count) }
        while objects.count < keys.count {
            let (start, first) = (objects.count, keys[objects.count])
            let entity = requiredRuntime.entities[first.entity]
            let alike = keys[start...].prefix(Self.runLength).lazy.prefix { $0.isLike(first) }
            let end = start + identityMap.countUnknown(atStartOf: alike, root: entity.root)
            guard end > start else {
                objects.append(known(start))
                continue
            }
            let (type, origin) = (entity.objectClass, attachedStores?.origin(of: first))
            entity.instantiating {
                for index in start..<end {
                    let object = type.init(_entity: entity.description, _context: nil)
                    fill(object, index, entity, origin)
                    objects.append(object)
                }
            }
            // A custom store may name an object twice.
            let added = identityMap.add(untilKnown: objects[start...])
            objects.removeLast(end - start - added)
            if journal != nil || retained != nil { objects[start...].forEach(adopt) }
        }
        return objects
    }
}
