import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The results of one fetch in their sections, with the objects and sort values that are at hand.
///
/// With a batch size it holds keys, and loads the objects around the one that is asked for.
final class ResultList {
    /// An unsaved object, under the key and the ID that the list has for it until it hears of the save.
    struct Provisional {
        let object: NSManagedObject
        var key: ObjectKey
        var id: NSManagedObjectID
    }

    private static let pageLimit: Int = 16
    private static let valueLimit: Int = 20_000

    let graph: ObjectGraph
    let entity: Entity
    let order: ResultOrder
    private(set) var keys: KeyList = KeyList()
    var sections: SectionRuns = SectionRuns()
    /// False when rows had to be gathered into their sections against the sort order.
    private(set) var isSorted: Bool = true
    /// By primary key: all objects, or with a batch size only the unsaved ones.
    var objects: KeyMap<NSManagedObject> = KeyMap()
    /// By primary key, the sort values that gave rows their places, as far as they have been read.
    var values: KeyMap<[Value]> = KeyMap()
    var provisional: [ObjectIdentifier: Provisional] = [:]
    /// 0 when all objects are held.
    let batchSize: Int
    private let prefetchedRoutes: [[Property]]
    private var pages: [[NSManagedObject]] = []

    /// - Parameter gathering: Whether sections that the order tears apart are put together instead of being an error.
    init(_ fetch: Fetch, sectionKeyPath: String?, gathering: Bool, cacheName: String? = nil) throws {
        graph = fetch.graph
        entity = fetch.entity
        order = try ResultOrder(fetch, sectionKeyPath: sectionKeyPath)
        batchSize = fetch.needsObjects || order.needsObjectsForSections ? 0 : fetch.settings.fetchBatchSize
        prefetchedRoutes = try (fetch.settings.relationshipKeyPathsForPrefetching ?? []).map(fetch.route) + order.routes
        let found =
            try cacheName.flatMap { try read(fetch, throughCacheNamed: $0) } ?? read(fetch, gathering: gathering)
        keys = KeyList(found)
        for key in found where key.isTemporary { hold(key) }
    }

    func object(at index: Int) -> NSManagedObject {
        let key = keys[index]
        if let object = objects[key.number] { return object }
        let object = graph.object(for: key)
        if !object.state.hasRow || values[key.number] == nil {
            graph.recordingFailure(of: object) { try loadPage(at: index) }
        }
        return object
    }

    /// With a batch size they are faults that load a batch at a time.
    func objects(in range: Range<Int>) -> [NSManagedObject] {
        var batch: FaultBatch?
        return range.map { index in
            if let object = objects[keys[index].number] { return object }
            let object = graph.object(for: keys[index])
            let page = page(at: index)
            if batch?.keys.first != keys[page.lowerBound] {
                batch = FaultBatch(keys: page.map { keys[$0] }[...], prefetchedRoutes: prefetchedRoutes)
            }
            if !object.state.hasRow { object.batch = batch }
            return object
        }
    }

    func id(of key: ObjectKey) -> NSManagedObjectID {
        objects[key.number].flatMap { provisional[ObjectIdentifier($0)]?.id } ?? graph.objectID(for: key)
    }

    func index(of object: NSManagedObject) -> Int? {
        guard object.graph === graph || objects[object.key.number] === object,
            object.runtime.entity.root == entity.root
        else { return nil }
        return keys.index(of: provisional[ObjectIdentifier(object)]?.key ?? object.key)
    }

    /// Keeps the object of a key that has joined the list, if the list must.
    func hold(_ key: ObjectKey) {
        guard batchSize == 0 || key.isTemporary else { return }
        let object = graph.object(for: key)
        objects[key.number] = object
        if key.isTemporary {
            provisional[ObjectIdentifier(object)] = Provisional(object: object, key: key, id: object.objectID)
        }
    }

    func release(_ key: ObjectKey) {
        values[key.number] = nil
        if let object = exchange(&objects[key.number], with: nil) { provisional[ObjectIdentifier(object)] = nil }
    }

    /// Takes the keys and IDs that objects have been given, and says which IDs they had.
    func adoptNewKeys(of renamed: Set<ObjectIdentifier>) -> [(key: ObjectKey, formerID: NSManagedObjectID)] {
        renamed.compactMap { provisional[$0] }.filter { $0.object.key != $0.key || $0.object.objectID != $0.id }.map {
            former in
            let (key, known) = (former.object.key, values[former.key.number])
            keys.replace(former.key, with: key)
            release(former.key)
            values[key.number] = known
            if former.object.graph === graph { hold(key) } else { objects[key.number] = former.object }
            return (key, former.id)
        }
    }

    /// Forgets the sort values of rows that are no longer loaded, once there are many.
    func trimValues() {
        guard batchSize > 0, values.count > Self.valueLimit + Self.pageLimit * batchSize else { return }
        let all = exchange(&values, with: KeyMap())
        for object in pages.joined() { values[object.key.number] = all[object.key.number] }
    }

    private func page(at index: Int) -> Range<Int> {
        let start = index - index % batchSize
        return start..<start + min(batchSize, keys.count - start)
    }

    private func loadPage(at index: Int) throws {
        let page = page(at: index).map { objects[keys[$0].number] ?? graph.object(for: keys[$0]) }
        pages = pages.suffix(Self.pageLimit - 1) + [page]
        trimValues()
        try graph.loadRows(of: page)
        try graph.prefetch(prefetchedRoutes, from: page)
        let evaluator = order.makeEvaluator()
        // The values of an edit that is still to be reported are not the ones that placed its row.
        for object in page where object.state.hasRow && !object.state.isTouched {
            if values[object.key.number] == nil {
                values[object.key.number] = try order.values(of: object.row, evaluator)
            }
        }
    }

    // MARK: Reading

    /// Sets the sections, and returns the keys.
    ///
    /// - Parameter preloaded: What the query finds, with its rows, if that has been read already.
    private func read(_ fetch: Fetch, from preloaded: [Match]? = nil, gathering: Bool = false) throws -> [ObjectKey] {
        let (found, names) = try batchSize > 0 ? readKeys(fetch) : readObjects(fetch, from: preloaded)
        sections = order.hasSections ? SectionRuns(of: names) : .whole(count: found.count)
        guard sections.firstRepeat != nil else { return found }
        let error = sections.disorder(of: entity.name, keyPath: order.sectionKeyPath ?? "")
        guard gathering else { throw error }
        Log.error(error.localizedDescription)
        let firsts = Dictionary(names.enumerated().map { ($1, $0) }) { first, _ in first }
        let gathered = names.indices.sorted { (firsts[names[$0]] ?? 0, $0) < (firsts[names[$1]] ?? 0, $1) }
        (sections, isSorted) = (SectionRuns(of: gathered.map { names[$0] }), false)
        return gathered.map { found[$0] }
    }

    /// Nil when the fetch cannot be cached.
    private func read(_ fetch: Fetch, throughCacheNamed name: String) throws -> [ObjectKey]? {
        func currentBasis() -> ResultBasis? {
            ResultBasis(of: fetch, section: order.sectionOperand, isBatched: batchSize > 0)
        }
        guard let basis = currentBasis() else { return nil }
        if let cached = ResultCache.shared.content(named: name, on: basis) {
            if let known = cached.sections {
                sections = known
                return cached.keys
            }
            let rows = try graph.rows(for: cached.keys, in: fetch.reader)
            // After a save in between, the rows would not be those that the order was made for.
            guard currentBasis() == basis else { return nil }
            let byNumber = Dictionary(rows.lazy.map { ($0.key.number, $0) }) { first, _ in first }
            return try read(fetch, from: cached.keys.map { Match(key: $0, row: byNumber[$0.number]) })
        }
        let found = try read(fetch)
        let content = ResultCache.Content(keys: found, sections: batchSize > 0 ? sections : nil)
        ResultCache.shared.keep(content, named: name, on: basis)
        return found
    }

    private func readObjects(_ fetch: Fetch, from preloaded: [Match]?) throws -> ([ObjectKey], names: [String]) {
        let matches = try fetch.needsObjects ? nil : preloaded ?? fetch.matches(of: fetch.query, wantsRows: true)
        let found = try fetch.objects(from: matches)
        try graph.prefetch(order.routes, from: found)
        let evaluator = order.makeEvaluator()
        var names: [String] = []
        objects.reserve(found.count)
        values.reserve(found.count)
        // An object that was read earlier may have older values than those that the store sorted by.
        for (object, row) in zip(found, matches?.compactMap(\.row) ?? found.map(\.row)) {
            objects[object.key.number] = object
            values[object.key.number] = try order.values(of: row, evaluator)
            if order.hasSections { names.append(try order.section(of: row, evaluator)) }
        }
        return (found.map(\.key), names)
    }

    private func readKeys(_ fetch: Fetch) throws -> ([ObjectKey], names: [String]) {
        guard let operand = order.sectionOperand else { return (try fetch.keys(), []) }
        if graph.hasChanges || graph.upstream.unsavedChanges.contains(where: { $0.count > 0 }) {
            let rows = try fetch.matches(of: fetch.query, wantsRows: true).compactMap(\.row)
            let evaluator = order.makeEvaluator()
            return (rows.map(\.key), try rows.map { try order.section(of: $0, evaluator) })
        }
        let lines = try fetch.reader.values(
            matching: fetch.query, projection: Projection(columns: [.object(Path()), operand]))
        return (
            lines.compactMap { if case .object(let key) = $0[0] { key } else { nil } },
            lines.map { order.sectionName($0[1]) }
        )
    }
}

extension SectionRuns {
    /// From the section name of each row.
    init(of names: [String]) {
        self.init()
        for name in names { append(name) }
    }

    func disorder(of entity: String, keyPath: String) -> NSError {
        ErrorCode.general.error(
            "The fetched \(entity) at index \(range(of: firstRepeat ?? 0).lowerBound) belongs to a section that ended "
                + "earlier. The first sort descriptor must keep the values of \"\(keyPath)\" together.")
    }
}
