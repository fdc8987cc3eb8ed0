import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Corrects the store's answer to a query for a context's unsaved changes, so that saving never changes a result.
///
/// The store is right about an object unless the object has changed, or something has that the query reads through
/// its relationships. Those objects are taken out of the store's answer and tested in memory.
struct PendingOverlay {
    private let query: Query
    private let graph: ObjectGraph
    private let store: any StoreReader
    private let stores: StoreList
    private let changed: PendingIndex?
    private let dependencies: Dependencies
    private let lookup: RelatedLookup?
    /// The stored rows that lead to a change, by primary key.
    private let affected: [Int64: Row]

    /// Nil when no unsaved change concerns the query.
    init?(_ query: Query, graph: ObjectGraph, store: any StoreReader, stores: StoreList) throws {
        self.query = query
        self.graph = graph
        self.store = store
        self.stores = stores
        changed = graph.pending.index(of: query.entity)
        let lookup = try RelatedLookup(query, pending: graph.pending, store: store)
        self.lookup = lookup
        // Find the stored rows whose key paths lead to a changed object. Up to the first changed object on a path, all
        // links are as saved, so a query on the store can follow them.
        dependencies = Dependencies(query)
        let ways = dependencies.reads.compactMap { route, properties -> Condition? in
            guard let last = route.last else { return nil }
            let related = graph.pending.index(of: store.schema.destination(of: last))
            let narrowed = lookup.flatMap { [$0.relationship] == route ? $0.keys : nil }
            let objects =
                narrowed?.compactMap(graph.registeredObject).filter { $0.state.isStored && $0.hasChanges }
                ?? related?.storedObjects(changing: properties)
            let keys = objects?.map(\.key) ?? []
            return keys.isEmpty ? nil : Dependencies.condition(reaching: keys, along: route)
        }
        var search = Query(entity: query.entity, condition: .or(ways))
        search.tags = query.tags
        let rows = ways.isEmpty ? [] : try store.rows(matching: search)
        affected = Dictionary(rows.map { ($0.key.number, $0) }) { first, _ in first }
        if changed == nil, affected.isEmpty { return nil }
    }

    func count() throws -> Int {
        guard affected.isEmpty, changed?.storedCount == 0 else { return try matches(wantsRows: false).count }
        // With only new objects the store's count is right, and no key has to be read.
        let total = try store.count(matching: query.fromStart) + unsavedMatches(makeEvaluator(), found: []).count
        return min(max(total - query.offset, 0), query.limit ?? .max)
    }

    func matches(wantsRows: Bool) throws -> [Match] {
        // Ask for enough that the window is full even if every changed object has to go.
        var wider = query
        wider.offset = 0
        wider.limit = query.windowEnd.map { $0 + (changed?.storedCount ?? 0) + affected.count }
        var found = try store.matches(of: wider, wantsRows: wantsRows)
        let evaluator = makeEvaluator()
        var unsaved = try unsavedMatches(evaluator, found: found)
        if unsaved.count > 1 { unsaved = try evaluator.sorted(unsaved, by: query.orderings) }
        // Placing a few objects reads a few rows; placing many would read most of them one by one.
        if !wantsRows, !query.orderings.isEmpty, unsaved.count > 32, !found.isEmpty {
            found = try store.matches(of: wider, wantsRows: true)
        }
        let stored = found.filter { affected[$0.key.number] == nil && !isPending($0.key) }
        return query.window(of: try merge(unsaved, into: stored, evaluator))
    }

    private func makeEvaluator() -> Evaluator { graph.makeEvaluator(nilRule: stores.nilRule(for: query.entity)) }

    /// - Parameter found: The store's answer.
    private func unsavedMatches(_ evaluator: Evaluator, found: [Match]) throws -> [Row] {
        let rows =
            candidates(found: found).filter { $0.change == .inserted || $0.change == .updated }.map(\.row)
            + affected.values.filter { !isPending($0.key) }
        let matches = try rows.filter {
            try query.entities.contains($0.key.entity) && evaluator.accepts($0, query.condition)
        }
        return StoreFinder(graph, stores: stores).filter(matches, inStoresOf: query)
    }

    /// The changed objects that may match.
    private func candidates(found: [Match]) -> [NSManagedObject] {
        guard let changed else { return [] }
        let condition = lookup.map { .and([query.condition, $0.condition].compactMap(\.self)) } ?? query.condition
        if let indexed = changed.candidates(for: condition, lookUp: graph.registeredObject(for:)) {
            return indexed
        }
        guard !dependencies.reads.isEmpty else { return changed.objects }
        // Testing an object would load what it is related to. If the store has turned it down, and nothing has changed
        // that the query reads, that answer stands.
        let stored = (found.map(\.key) + affected.values.map(\.key)).compactMap(graph.registeredObject)
        var distinct = MemberList()
        return (changed.unsaved + changed.storedObjects(changing: dependencies.ownReads) + stored)
            .filter { distinct.append($0) }
    }

    private func isPending(_ key: ObjectKey) -> Bool {
        changed != nil && graph.registeredObject(for: key)?.hasChanges == true
    }

    /// Finds each place by binary search, so that few stored rows have their sort values worked out.
    private func merge(_ unsaved: [Row], into stored: [Match], _ evaluator: Evaluator) throws -> [Match] {
        var merged: [Match] = []
        var rest = stored[...]
        for row in unsaved {
            var range = rest.indices
            while !range.isEmpty {
                let middle = range.lowerBound + range.count / 2
                let isBefore = try precedes(row, stored[middle], evaluator)
                range = isBefore ? range.lowerBound..<middle : middle + 1..<range.upperBound
            }
            merged += rest[..<range.lowerBound]
            merged.append(Match(key: row.key, row: row))
            rest = rest[range.lowerBound...]
        }
        return merged + rest
    }

    private func precedes(_ row: Row, _ match: Match, _ evaluator: Evaluator) throws -> Bool {
        guard !query.orderings.isEmpty, let other = try match.row ?? store.rows(for: [match.key]).first else {
            return evaluator.rank(of: row.key) < match.key.rank
        }
        return try evaluator.sorted([other, row], by: query.orderings).first?.key == row.key
    }
}

extension ObjectGraph {
    func makeEvaluator(nilRule: NilRule) -> Evaluator {
        Evaluator(
            schema: requiredRuntime.schema, source: GraphRows(graph: self), nilRule: nilRule,
            reservedKeys: pending.reservedKeys)
    }
}

/// The object graph as the context sees it, without waking any fault.
private final class GraphRows: RowSource {
    private let graph: ObjectGraph
    /// Keeps what was loaded for the rest of the fetch.
    private var visited: [NSManagedObject] = []

    init(graph: ObjectGraph) { self.graph = graph }

    func row(for key: ObjectKey) throws -> Row? {
        let object = object(for: key)
        try graph.loadRows(of: [object])
        return object.isLive && object.state.hasRow ? object.row : nil
    }

    func members(of relationship: Property, owner key: ObjectKey) throws -> [Row] {
        let members = try graph.loadDestinations(of: relationship, owners: [object(for: key)])
        return members.filter { $0.isLive && $0.state.hasRow }.map(\.row)
    }

    private func object(for key: ObjectKey) -> NSManagedObject {
        if let object = graph.registeredObject(for: key) { return object }
        let object = graph.object(for: key)
        visited.append(object)
        return object
    }
}
