import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Corrects the store's answer to a query for a context's unsaved changes, so that saving never changes a result.
///
/// The store is right about an object unless the object has changed, or something has that the query reads through
/// its relationships. Those objects are taken out of the store's answer and tested in memory.
struct PendingOverlay {
    private let query: Query
    private let context: NSManagedObjectContext
    private let store: any StoreReader
    private let stores: StoreList
    private let family: PendingFamily?
    /// The unchanged objects that lead to a change, by primary key.
    private let affected: [Int64: Row]

    /// Nil when no unsaved change concerns the query.
    init?(_ query: Query, context: NSManagedObjectContext, store: any StoreReader, stores: StoreList) throws {
        self.query = query
        self.context = context
        self.store = store
        self.stores = stores
        family = context.pending.family(of: query.entity)
        // The first change on any way from a stored object is reached by stored links, so the store can find them.
        let ways = Dependencies(query).reads.compactMap { route, properties -> Condition? in
            guard let last = route.last else { return nil }
            let keys =
                context.pending.family(of: store.schema.destination(of: last))?.storedKeys(changing: properties) ?? []
            return keys.isEmpty ? nil : Dependencies.condition(reaching: keys, along: route)
        }
        var search = Query(entity: query.entity, condition: .or(ways))
        search.tags = query.tags
        let rows = ways.isEmpty ? [] : try store.rows(matching: search)
        affected = Dictionary(rows.map { ($0.key.number, $0) }) { first, _ in first }
        if family == nil, affected.isEmpty { return nil }
    }

    func count() throws -> Int {
        guard affected.isEmpty, family?.storedCount == 0 else { return try matches(wantsRows: false).count }
        // With only new objects the store's count is right, and no key has to be read.
        let total = try store.count(matching: query.fromStart) + unsavedMatches(makeEvaluator()).count
        return min(max(total - query.offset, 0), query.limit ?? .max)
    }

    func matches(wantsRows: Bool) throws -> [Match] {
        let evaluator = makeEvaluator()
        let unsaved = try evaluator.sorted(unsavedMatches(evaluator), by: query.orderings)

        // Ask for enough that the window is full even if every changed object has to go.
        var wider = query
        wider.offset = 0
        wider.limit = query.windowEnd.map { $0 + (family?.storedCount ?? 0) + affected.count }
        // Placing a few objects reads a few rows; placing many would read most of them one by one.
        let wantsRows = wantsRows || (!query.orderings.isEmpty && unsaved.count > 32)
        let stored = try store.matches(of: wider, wantsRows: wantsRows).filter {
            affected[$0.key.number] == nil && !isPending($0.key)
        }
        return query.window(of: try merge(unsaved, into: stored, evaluator))
    }

    private func makeEvaluator() -> Evaluator { context.makeEvaluator(nilRule: stores.nilRule(for: query.entity)) }

    private func unsavedMatches(_ evaluator: Evaluator) throws -> [Row] {
        let changed = family?.candidates(for: query.condition, lookUp: context.registeredObject(for:)) ?? []
        let rows =
            changed.filter { $0.change == .inserted || $0.change == .updated }.map(\.row)
            + affected.values.filter { !isPending($0.key) }
        let matches = try rows.filter {
            try query.entities.contains($0.key.entity) && evaluator.accepts($0, query.condition)
        }
        return StoreFinder(context, stores: stores).filter(matches, inStoresOf: query)
    }

    private func isPending(_ key: ObjectKey) -> Bool {
        family != nil && context.registeredObject(for: key)?.hasChanges == true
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

extension NSManagedObjectContext {
    final func makeEvaluator(nilRule: NilRule) -> Evaluator {
        Evaluator(
            schema: requiredRuntime.schema, source: ContextRows(context: self), nilRule: nilRule,
            reservedKeys: pending.reservedKeys)
    }
}

/// The object graph as the context sees it, without waking any fault.
private final class ContextRows: RowSource {
    private let context: NSManagedObjectContext
    /// Keeps what was loaded for the rest of the fetch.
    private var visited: [NSManagedObject] = []

    init(context: NSManagedObjectContext) { self.context = context }

    func row(for key: ObjectKey) throws -> Row? {
        let object = object(for: key)
        try context.loadRows(of: [object])
        return object.isLive && object.flags.contains(.hasRow) ? object.row : nil
    }

    func members(of relationship: Property, owner key: ObjectKey) throws -> [Row] {
        let members = try context.loadDestinations(of: relationship, owners: [object(for: key)])
        return members.filter { $0.isLive && $0.flags.contains(.hasRow) }.map(\.row)
    }

    private func object(for key: ObjectKey) -> NSManagedObject {
        if let object = context.registeredObject(for: key) { return object }
        let object = context.object(for: key)
        visited.append(object)
        return object
    }
}
