import OpenCoreDataSchema
import OpenCoreDataStorage

/// What has happened in a context since a results list was last brought up to date.
struct ResultChanges {
    /// Beyond this, changes that nobody has asked for are dropped in favour of a new fetch.
    private static let limit: Int = 10_000

    /// Objects rather than keys, because a save may give them others.
    private(set) var objects: MemberList = MemberList()
    /// Rows that changed in the store, whether or not the context has their objects.
    private(set) var storedKeys: Set<ObjectKey> = []
    /// The objects in the list that have been given permanent keys or IDs.
    var renamed: Set<ObjectIdentifier> = []
    /// Whether a save has come since, so that the objects' saved values may be newer than the list.
    var predatesSave: Bool = false
    /// Whether rows may have moved that are not named here.
    var isIncomplete: Bool = false
    /// Whether anything at all may have changed.
    var needsFullFetch: Bool = false
    /// Whether the context has let go of its objects, or has other stores.
    var followsReset: Bool = false

    var isEmpty: Bool { objects.isEmpty && storedKeys.isEmpty && renamed.isEmpty && !isIncomplete && !needsFullFetch }

    var keys: [ObjectKey] { objects.elements.map(\.key) + storedKeys }

    mutating func add(_ object: NSManagedObject) { objects.append(object) }

    mutating func add(_ key: ObjectKey) { storedKeys.insert(key) }

    mutating func trim() {
        guard needsFullFetch || objects.count + storedKeys.count > Self.limit else { return }
        self = ResultChanges(renamed: renamed, needsFullFetch: true, followsReset: followsReset)
    }
}

/// Finds the results that a change to related objects can concern.
struct RelatedChanges {
    /// The rows of related objects as the list last took them into account, by identity.
    private var seen: [ObjectKey: Row] = [:]

    /// The list starts out with the context's unsaved changes taken into account.
    init(for list: ResultList) {
        let schema = list.graph.requiredRuntime.schema
        for relationship in list.order.reads.keys.compactMap(\.last) {
            for object in list.graph.pending.index(of: schema.destination(of: relationship))?.objects ?? [] {
                seen[schema.identity(of: object.key)] = object.row
            }
        }
    }

    /// The fetched entity's objects that lead to a change, or nil when a deletion has taken the way there with it.
    mutating func affected(by changes: ResultChanges, in list: ResultList, fetch: Fetch) throws -> [ObjectKey]? {
        let (graph, schema) = (list.graph, fetch.binder.schema)
        var ways: [Condition] = []
        var current: [ObjectKey: Row] = [:]
        let merged = Set(changes.storedKeys.map(schema.identity))
        for (route, properties) in list.order.reads {
            guard let last = route.last else { continue }
            let destination = schema.destination(of: last)
            let keys = Set(changes.keys.filter { schema.entities[$0.entity].root == destination.root })
            let rows = try graph.currentRows(for: Array(keys))
            let present = Set(rows.map(\.key.number))
            for key in keys where !present.contains(key.number) {
                // The delete rules of an unsaved deletion change the objects that led to it.
                let rule = schema.storedInverse(of: last)?.relationship?.deleteRule
                guard graph.registeredObject(for: key)?.isDeleted == true, rule == .nullify || rule == .cascade else {
                    return nil
                }
            }
            let changed = rows.filter { row in
                let identity = schema.identity(of: row.key)
                current[identity] = row
                let object =
                    changes.predatesSave || merged.contains(identity) ? nil : graph.registeredObject(for: row.key)
                guard let former = seen[identity] ?? object.flatMap({ $0.isUpdated ? $0.snapshot ?? $0.row : nil })
                else {
                    return true
                }
                return properties.contains { property in
                    schema.owner(of: property).subtree.contains(row.key.entity)
                        && !(property.hasCell && row.hasSameCell(at: property.slot, as: former))
                }
            }
            if !changed.isEmpty { ways.append(Dependencies.condition(reaching: changed.map(\.key), along: route)) }
        }
        seen.merge(current) { $1 }
        guard !ways.isEmpty else { return [] }
        return try fetch.matches(of: Query(entity: fetch.entity, condition: .or(ways)), wantsRows: false).map(\.key)
    }
}
