import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension Fetch {
    func objects(from preloaded: [Match]? = nil) throws -> [NSManagedObject] {
        let routes = try settings.relationshipKeyPathsForPrefetching?.map(route) ?? []
        if settings.fetchBatchSize > 0, !needsObjects, preloaded == nil {
            return try batchedObjects(prefetching: routes)
        }
        // An incremental store gives values object by object, so they are asked for only when they are needed.
        let bringsValues =
            asksIncrementalStore ? settings.shouldRefreshRefetchedObjects : settings.includesPropertyValues
        let wantsRows = bringsValues || !settings.returnsObjectsAsFaults || !routes.isEmpty
        let objects =
            if needsObjects { try residualObjects() } else if let preloaded { objects(of: preloaded) } else {
                try objects(of: query, wantsRows: wantsRows)
            }
        try graph.prefetch(routes, from: objects)
        if !settings.returnsObjectsAsFaults {
            for object in objects { object.fireFreshFault() }
            graph.events.keepUntilEnd(objects)
        }
        return objects
    }

    /// Loads all that the store's part of the request finds, and lets the objects answer the rest.
    func residualObjects() throws -> [NSManagedObject] {
        var whole = query
        (whole.offset, whole.limit) = (0, nil)
        let accepts = try PredicateTree.and(residualFilters).evaluator()
        // The sort is stable, so ties keep the order of their keys.
        let objects = try objects(of: whole, wantsRows: true).filter(accepts)
        let descriptors = try residualSort?.descriptors(for: objects, in: graph, nilRule: stores.nilRule(for: entity))
        return query.window(of: try descriptors?.sorting(objects) ?? objects)
    }

    private func objects(of query: Query, wantsRows: Bool) throws -> [NSManagedObject] {
        if let overlay = try overlay(for: query) { return objects(of: try overlay.matches(wantsRows: wantsRows)) }
        guard wantsRows else { return graph.objects(for: try reader.keys(matching: query)) }
        guard settings.shouldRefreshRefetchedObjects else {
            return graph.objects(for: try reader.rows(matching: query))
        }
        return objects(of: try reader.matches(of: query, wantsRows: true))
    }

    private func objects(of matches: [Match]) -> [NSManagedObject] {
        if !settings.shouldRefreshRefetchedObjects, case let rows = matches.compactMap(\.row),
            rows.count == matches.count
        {
            return graph.objects(for: rows)
        }
        graph.identityMap.reserve(matches.count)
        return matches.map { match in
            guard let row = match.row else { return graph.object(for: match.key) }
            if settings.shouldRefreshRefetchedObjects, let known = graph.registeredObject(for: match.key),
                !known.isFault
            {
                graph.hooks?.refresh(known, mergeChanges: true)
            }
            return graph.object(for: row)
        }
    }

    private func batchedObjects(prefetching routes: [[Property]]) throws -> [NSManagedObject] {
        let keys = try keys()
        if settings.shouldRefreshRefetchedObjects {
            for known in keys.compactMap(graph.registeredObject) { graph.hooks?.refresh(known, mergeChanges: true) }
        }
        return graph.objects(for: keys, inBatchesOf: settings.fetchBatchSize, prefetching: routes)
    }

    /// The stored relationships that a prefetched key path starts with. An attribute at its end comes with its row.
    func route(_ keyPath: String) throws -> [Property] {
        var route: [Property] = []
        var current = entity
        for key in keyPath.components(separatedBy: ".") {
            guard
                let property = binder.schema.entities[current.subtree].lazy.compactMap({ $0.property(named: key) })
                    .first
            else { throw ErrorCode.general.error("Cannot prefetch \"\(keyPath)\". \(current.unknownKeyMessage(key))") }
            guard property.isRelationship, property.isStored else { break }
            route.append(property)
            current = binder.schema.destination(of: property)
        }
        return route
    }
}
