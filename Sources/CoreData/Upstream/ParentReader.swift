import OpenCoreDataSchema
import OpenCoreDataStorage

/// What a child context reads in place of a store: its parent's unsaved changes, over what the parent reads.
///
/// Rows that the parent has not changed pass straight through, so it makes no objects for them.
struct ParentReader: StoreReader {
    let stores: StoreList
    let upstream: ParentUpstream
    /// Whether queries are answered with the ancestors' changes in mind. The rows always have them.
    let matchesChanges: Bool

    var schema: Schema { stores.schema }

    private var parent: ObjectGraph { upstream.parent }

    func rows(matching query: Query) throws -> [Row] {
        try read { below in
            let rows = try overlay(query, below)?.matches(wantsRows: true).compactMap(\.row)
            return try (rows ?? below.rows(matching: query)).map { try passDown(current($0) ?? $0) }
        }
    }

    func keys(matching query: Query) throws -> [ObjectKey] {
        try read { try overlay(query, $0)?.matches(wantsRows: false).map(\.key) ?? $0.keys(matching: query) }
    }

    func count(matching query: Query) throws -> Int {
        try read { try overlay(query, $0)?.count() ?? $0.count(matching: query) }
    }

    func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try read { try $0.values(matching: query, projection: projection) }
    }

    func rows(for keys: [ObjectKey]) throws -> [Row] {
        try read { below in
            let own = try keys.compactMap(changedObject).compactMap(row)
            return try (own + parent.rows(for: keys.filter { changedObject($0) == nil }, in: below)).map(passDown)
        }
    }

    func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        try read { below in
            let changed = owners.map { changedObject($0).flatMap { $0.hasOwnMembers(in: relationship) ? $0 : nil } }
            _ = try parent.loadDestinations(of: relationship, owners: changed.compactMap { $0 })
            let others = zip(owners, changed).filter { $1 == nil }.map(\.0)
            var stored = try below.members(of: relationship, owners: others).makeIterator()
            return try changed.map { owner in
                let rows =
                    try owner?.toMany(for: relationship).elements.compactMap(row)
                    ?? stored.next()?.compactMap(current) ?? []
                return rows.map(passDown)
            }
        }
    }

    private func read<Result>(_ body: (any StoreReader) throws -> Result) throws -> Result {
        try upstream.withStableKeys { try body(parent.upstream.reader(matchingChanges: matchesChanges)) }
    }

    private func overlay(_ query: Query, _ below: any StoreReader) throws -> PendingOverlay? {
        matchesChanges && parent.hasChanges
            ? try PendingOverlay(query, graph: parent, store: below, stores: stores) : nil
    }

    private func changedObject(_ key: ObjectKey) -> NSManagedObject? {
        parent.hasChanges ? parent.registeredObject(for: key).flatMap { $0.hasChanges ? $0 : nil } : nil
    }

    /// The row with the parent's changes, or nil when the parent has deleted its object.
    private func current(_ stored: Row) throws -> Row? { try changedObject(stored.key).map(row) ?? stored }

    private func row(of object: NSManagedObject) throws -> Row? {
        guard object.isLive, object.state.hasRow else { return nil }
        try object.encodeTransformables()
        return object.row
    }

    private func passDown(_ row: Row) -> Row {
        upstream.noteTemporaryLinks(in: row)
        return row
    }
}

extension NSManagedObject {
    /// Whether the members differ from those that the context reads.
    fileprivate func hasOwnMembers(in relationship: Property) -> Bool {
        guard case .toMany(let toMany)? = self[attachment: relationship] else { return isInserted }
        return isInserted || toMany.isChanged
    }
}
