import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The changed objects of one hierarchy, indexed so that a fetch need not test them all.
///
/// An index is made when a fetch first compares a property for equality. From then on it catches up, at each fetch,
/// with the objects that changed since the last one. Every answer may hold too many objects, but never too few.
final class PendingIndex {
    private struct IndexKey: Hashable {
        let property: Property
        let options: TextOptions
    }

    private final class Index {
        var buckets: [Value: [NSManagedObject]] = [:]
        /// The value under which each object was last filed.
        var values: [Value] = []
        var positions: PositionTable = PositionTable()
    }

    private(set) var objects: [NSManagedObject] = []
    private(set) var storedCount: Int = 0
    /// Those of the objects that have no row in the store, once `isInUse`.
    private(set) var unsaved: [NSManagedObject] = []
    /// False until a fetch asks. All objects count as unindexed till then, and need no list.
    private var isInUse: Bool = false
    private var unindexed: [NSManagedObject] = []
    private var indexes: [IndexKey: Index] = [:]
    /// The stored objects by what changed in them, with the deleted ones under nil. Nil until a fetch asks.
    private var storedByChange: [Property?: MemberList]?

    func add(_ object: NSManagedObject) {
        objects.append(object)
        if object.state.isStored { storedCount += 1 } else if isInUse { unsaved.append(object) }
    }

    func noteChange(of object: NSManagedObject) {
        if isInUse { unindexed.append(object) }
    }

    func dropValueIndexes() { indexes = [:] }

    /// The objects for which the condition can be true, or nil when no index helps. `lookUp` finds an object by its key.
    func candidates(for condition: Condition?, lookUp: (ObjectKey) -> NSManagedObject?) -> [NSManagedObject]? {
        catchUp()
        guard let buckets = condition.flatMap({ buckets(for: $0, lookUp: lookUp) }) else { return nil }
        var distinct = MemberList()
        return buckets.joined().filter { distinct.append($0) }
    }

    /// The stored objects that are deleted, or in which one of the properties changed. One can come more than once.
    func storedObjects(changing properties: Set<Property>) -> [NSManagedObject] {
        guard storedCount > 0 else { return [] }
        catchUp()
        if storedByChange == nil {
            storedByChange = [:]
            for object in objects { fileByChange(object) }
        }
        return ([nil] + properties).flatMap { storedByChange?[$0]?.elements ?? [] }
    }

    /// Nil when no index helps.
    private func buckets(for condition: Condition, lookUp: (ObjectKey) -> NSManagedObject?) -> [[NSManagedObject]]? {
        switch condition {
        case .and(let parts):
            return parts.compactMap { buckets(for: $0, lookUp: lookUp) }.min { Self.size($0) < Self.size($1) }
        case .or(let parts):
            let found = parts.compactMap { buckets(for: $0, lookUp: lookUp) }
            return found.count == parts.count ? Array(found.joined()) : nil
        case .compare(let operand, .equal, .constant(let value, _), let options):
            return buckets(of: operand, values: [value.folded(options)], options: options, lookUp: lookUp)
        case .member(let operand, let values, let options):
            return buckets(of: operand, values: values, options: options, lookUp: lookUp)
        default:
            return nil
        }
    }

    private func buckets(
        of operand: Operand, values: Set<Value>, options: TextOptions, lookUp: (ObjectKey) -> NSManagedObject?
    ) -> [[NSManagedObject]]? {
        let property: Property
        switch operand {
        case .attribute(Path(), let attribute):
            property = attribute
        case .object(let path) where path.scope == 0 && path.hops.count == 1:
            property = path.hops[0]
        case .object(Path()):
            return [values.compactMap { if case .object(let key) = $0 { lookUp(key) } else { nil } }]
        default:
            return nil
        }
        let index = index(for: IndexKey(property: property, options: options))
        return values.compactMap { index.buckets[$0] }
    }

    private static func size(_ buckets: [[NSManagedObject]]) -> Int { buckets.reduce(0) { $0 + $1.count } }

    private func index(for key: IndexKey) -> Index {
        if let index = indexes[key] { return index }
        let index = Index()
        for object in objects { file(object, in: index, key: key) }
        indexes[key] = index
        return index
    }

    private func catchUp() {
        if !exchange(&isInUse, with: true) { (unindexed, unsaved) = (objects, objects.filter { !$0.state.isStored }) }
        for object in unindexed {
            object.state.didIndex()
            for (key, index) in indexes { file(object, in: index, key: key) }
            if storedByChange != nil { fileByChange(object) }
        }
        unindexed.removeAll(keepingCapacity: true)
    }

    /// An object stays in its former buckets too, since finding it there would take a scan.
    private func file(_ object: NSManagedObject, in index: Index, key: IndexKey) {
        guard object.runtime.schema.owner(of: key.property).subtree.contains(object.key.entity) else { return }
        let value = object.row[key.property.slot].folded(key.options)
        if let position = index.positions.position(of: ObjectIdentifier(object)) {
            guard exchange(&index.values[position], with: value) != value else { return }
        } else {
            index.positions.set(index.values.count, for: ObjectIdentifier(object))
            index.values.append(value)
        }
        index.buckets[value, default: []].append(object)
    }

    private func fileByChange(_ object: NSManagedObject) {
        guard object.state.isStored else { return }
        let changes: [Property?] =
            object.change == .deleted ? [nil] : object.changedProperties(testingToManys: \.mayBeChanged)
        for change in changes {
            storedByChange?[change, default: MemberList()].append(object)
        }
    }
}
