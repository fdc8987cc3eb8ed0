import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One run of a fetch request: the request bound to a query, and what is left for objects to answer.
struct Fetch {
    let settings: FetchSettings
    let graph: ObjectGraph
    let stores: StoreList
    let reader: any StoreReader
    let binder: QueryBinder
    /// The part that the store runs.
    private(set) var query: Query
    /// The parts of the predicate that only objects can answer.
    private(set) var residualFilters: [PredicateTree] = []
    /// The whole sort, when only objects can answer a part of it.
    private(set) var residualSort: ObjectSort?
    /// The hierarchies in which any object may have a say in the results, though the query does not show it.
    private(set) var hiddenRoots: Set<Int> = []

    var entity: Entity { query.entity }

    var needsObjects: Bool { !residualFilters.isEmpty || residualSort != nil }

    var asksIncrementalStore: Bool {
        stores.direct == nil && stores.entries(askedBy: query).contains { $0.store.backing == nil }
    }

    init(_ settings: FetchSettings, in graph: ObjectGraph) throws {
        self.settings = settings
        self.graph = graph
        let schema = try graph.usableRuntime().schema
        guard let name = settings.entity?.name ?? settings.entityName else {
            throw ErrorCode.general.error("The fetch request has no entity. Make it with init(entityName:).")
        }
        let entity = try schema.requireEntity(named: name)
        guard settings.fetchLimit >= 0, settings.fetchOffset >= 0, settings.fetchBatchSize >= 0 else {
            throw ErrorCode.general.error("The limit, offset and batch size of a fetch of \(name) cannot be negative.")
        }
        if let stores = graph.currentStores() {
            self.stores = stores
            reader = try graph.upstream.reader(matchingChanges: settings.includesPendingChanges)
        } else {
            Log.error("The coordinator has no persistent store, so a fetch of \(name) finds only unsaved objects.")
            (stores, reader) = (StoreList(emptyFor: schema), try MemoryStore(schema: schema))
        }
        binder = QueryBinder(schema: schema, entity: entity, resolve: graph.reference, isComputed: graph.isComputed)
        query = Query(entity: entity)
        query.includesSubentities = settings.includesSubentities
        query.offset = settings.fetchOffset
        query.limit = settings.fetchLimit > 0 ? settings.fetchLimit : nil
        query.tags = try stores.tags(of: settings.affectedStores)
        if let predicate = settings.predicate { try bind(predicate.tree) }
        // A lone store is read directly, and would not notice that it was left out.
        if query.tags?.isEmpty == true { query.condition = .constant(false) }
        if asksIncrementalStore { query.source = QuerySource(settings: settings) }
        guard settings.resultType != .dictionaryResultType else { return }
        guard settings.propertiesToGroupBy?.isEmpty ?? true, settings.havingPredicate == nil else {
            throw ErrorCode.general.error("Grouping a fetch of \(name) needs the result type .dictionaryResultType.")
        }
        if let descriptors = settings.sortDescriptors, !descriptors.isEmpty { try bind(descriptors) }
    }

    /// - Parameter preloaded: What the query finds, with its rows, if that has been read already.
    func results<T>(from preloaded: [Match]? = nil) throws -> [T] {
        switch settings.resultType {
        case .managedObjectResultType:
            if let type = T.self as? NSManagedObject.Type { ClassRegistry.register(type) }
            let objects = try objects(from: preloaded)
            return try objects.sharingStorage(as: T.self) ?? typed(objects)
        case .managedObjectIDResultType:
            return try typed(keys().map(graph.objectID))
        case .dictionaryResultType:
            return try typed(dictionaryResults())
        case .countResultType:
            return try typed([NSNumber(value: count())])
        default:
            throw ErrorCode.general.error(
                "A fetch of \(entity.name) has the unknown result type \(settings.resultType.rawValue).")
        }
    }

    func count() throws -> Int {
        if settings.resultType == .dictionaryResultType { return try dictionaryResults().count }
        var unordered = self
        unordered.query.orderings = []
        unordered.residualSort = nil
        if unordered.needsObjects { return try unordered.keys().count }
        return try overlay(for: unordered.query)?.count() ?? reader.count(matching: unordered.query)
    }

    func keys() throws -> [ObjectKey] {
        if needsObjects { return try residualObjects().map(\.key) }
        return try overlay(for: query)?.matches(wantsRows: false).map(\.key) ?? reader.keys(matching: query)
    }

    /// What the query finds in the store, corrected for the context's unsaved changes.
    func matches(of query: Query, wantsRows: Bool) throws -> [Match] {
        try overlay(for: query)?.matches(wantsRows: wantsRows) ?? reader.matches(of: query, wantsRows: wantsRows)
    }

    /// An incremental store makes its own, unless its objects have to be reduced together with another store's.
    private func dictionaryResults() throws -> [NSDictionary] {
        let asked = stores.entries(askedBy: query)
        guard asked.count == 1, asksIncrementalStore else { return try dictionaries() }
        return try graph.requiredHooks().client(of: asked[0].store).dictionaries(settings, for: query)
    }

    func overlay(for query: Query) throws -> PendingOverlay? {
        settings.includesPendingChanges && graph.hasChanges
            ? try PendingOverlay(query, graph: graph, store: reader, stores: stores) : nil
    }

    /// The store gets every part of a conjunction that it can answer.
    private mutating func bind(_ predicate: PredicateTree) throws {
        query.condition = binder.lookUp(predicate)
        guard query.condition == nil else { return }
        var binder = binder
        var totals: [Ordering] = []
        binder.reduceEntity = { [settings, graph] in
            totals.append(Ordering($0))
            let unfiltered = settings.copy()
            (unfiltered.predicate, unfiltered.sortDescriptors) = (nil, nil)
            return try Fetch(unfiltered, in: graph).total($0)
        }
        var conditions: [Condition] = []
        var parts = [predicate]
        while let part = parts.popLast() {
            if case .and(let inner) = part {
                parts += inner.reversed()
                continue
            }
            do {
                conditions.append(try binder.condition(part))
            } catch is NeedsObjects {
                residualFilters.append(try binder.readingText(in: part))
            }
        }
        query.condition = conditions.count > 1 ? .and(conditions) : conditions.first
        guard !totals.isEmpty else { return }
        var reading = Query(entity: entity)
        reading.orderings = totals
        let related = Dependencies(reading).reads.keys.compactMap(\.last).map(binder.schema.destination)
        hiddenRoots.formUnion(([entity] + related).map(\.root))
    }

    /// Reduces all objects of the entity, unsaved ones included.
    private func total(_ operand: Operand) throws -> Value {
        var all = Query(entity: entity)
        (all.includesSubentities, all.tags) = (query.includesSubentities, query.tags)
        var projection = Projection(columns: [operand])
        projection.groups = []
        guard try overlay(for: all) != nil || graph.upstream.hasUnsavedRows || asksIncrementalStore else {
            return try reader.values(matching: all, projection: projection).first?.first ?? .null
        }
        let rows = try matches(of: all, wantsRows: true).compactMap(\.row)
        let evaluator = graph.makeEvaluator(nilRule: stores.nilRule(for: entity))
        return try evaluator.project(rows, projection, orderings: []).first?.first ?? .null
    }

    private mutating func bind(_ descriptors: [NSSortDescriptor]) throws {
        let sort = try ObjectSort(descriptors, binder: binder)
        if sort.needsObjects { residualSort = sort } else { query.orderings = sort.orderings }
        let owners = sort.lists.compactMap(binder.schema.inverse).map(binder.schema.destination)
        hiddenRoots.formUnion(owners.map(\.root))
    }

    private func typed<T>(_ results: [some AnyObject]) throws -> [T] {
        try results.map { result in
            if let typed = result as? T { return typed }
            let way =
                result is NSManagedObject
                ? "Check the entity's class in the model, and the request's result type."
                : "Check the request's result type."
            throw ErrorCode.general.error("A fetch of \(entity.name) gave \(type(of: result)), not \(T.self). \(way)")
        }
    }
}

/// The request that a query was bound from.
///
/// Unchecked because only an incremental store's reader looks at it, on the queue of the context that made it.
private struct QuerySource: @unchecked Sendable {
    let settings: FetchSettings
}

extension Query {
    /// Nil for a query that the context has made up, and for one that no incremental store is asked.
    var settings: FetchSettings? { (source as? QuerySource)?.settings }
}

/// A result's key, with its row when that is at hand.
struct Match {
    let key: ObjectKey
    let row: Row?
}

extension StoreReader {
    func matches(of query: Query, wantsRows: Bool) throws -> [Match] {
        wantsRows
            ? try rows(matching: query).map { Match(key: $0.key, row: $0) }
            : try keys(matching: query).map { Match(key: $0, row: nil) }
    }
}

extension ObjectGraph {
    /// Binds and runs a fetch, while the keys in it cannot change.
    func withFetch<Result>(_ settings: FetchSettings, _ body: (Fetch) throws -> Result) throws -> Result {
        // Observers are better called before any ancestor is held.
        if settings.includesPendingChanges { hooks?.processPendingChanges() }
        return try upstream.withStableKeys {
            // An ancestor may have saved while this thread waited for it.
            if settings.includesPendingChanges, upstream.hasUnsavedRows { hooks?.processPendingChanges() }
            return try body(Fetch(settings, in: self))
        }
    }

    /// Whether the entity's class answers the key with code of its own.
    fileprivate func isComputed(_ key: String, of entity: Entity) -> Bool {
        _ObjectiveC.members(of: requiredRuntime.entities[entity.index].objectClass).accessors[key] != nil
    }

    /// What an argument of a predicate stands for in this context.
    fileprivate func reference(to argument: Opaque) -> QueryBinder.Reference? {
        let id: NSManagedObjectID
        switch argument.value {
        case let object as NSManagedObject:
            if object.graph === self { return .object(object.key) }
            id = object.objectID
        case let objectID as NSManagedObjectID:
            id = objectID
        case let description as NSEntityDescription:
            return description.name.flatMap { runtime?.schema.entity(named: $0) }.map { .entity($0) }
        default:
            return nil
        }
        // No row has the primary key 0, so an object of another store matches nothing.
        return .object(key(for: id) ?? ObjectKey(entity: 0, number: 0))
    }
}
