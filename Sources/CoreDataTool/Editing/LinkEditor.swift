import OpenCoreDataSchema
import OpenCoreDataStorage

/// Changes stored rows and keeps the inverses of their links right, as managed objects would.
struct LinkEditor {
    /// One relationship of one object.
    struct End: Hashable {
        let key: ObjectKey
        let relationship: Property
    }

    private let reader: any StoreReader
    /// As they were read, and as they are now, by identity.
    private var stored: [ObjectKey: Row] = [:]
    private var edited: [ObjectKey: Row] = [:]
    private var links: [ChangeSet.Link] = []
    /// The ends that were changed, until the caller takes them.
    var changedEnds: [End] = []

    private var schema: Schema { reader.schema }

    init(reader: any StoreReader) { self.reader = reader }

    var changes: ChangeSet {
        var changes = ChangeSet()
        changes.links = links
        changes.updates = edited.sorted { $0.key.bits < $1.key.bits }.map { identity, row in
            ChangeSet.Update(row: row, slots: stored[identity].map(row.changedSlots) ?? [])
        }
        return changes
    }

    /// Reads rows together that would otherwise be read one by one.
    mutating func load(_ keys: [ObjectKey]) throws {
        let missing = keys.filter { stored[schema.identity(of: $0)] == nil }
        if !missing.isEmpty { stored.merge(try reader.rowsByIdentity(for: missing)) { old, _ in old } }
    }

    /// Changes attributes of a stored object.
    mutating func edit(_ key: ObjectKey, _ change: (inout Row) throws -> Void) throws {
        let identity = schema.identity(of: key)
        try load([key])
        guard let old = edited[identity] ?? stored[identity] else { return }
        var row = old
        try change(&row)
        if !row.changedSlots(since: old).isEmpty { edited[identity] = row }
    }

    mutating func set(_ toOne: Property, of owner: ObjectKey, to target: ObjectKey?) throws {
        let old = try destination(of: toOne, in: owner)
        guard old?.number != target?.number else { return }
        try write(target, to: toOne, in: owner)
        guard let inverse = schema.storedInverse(of: toOne) else { return }
        guard inverse.kind == .toOne else {
            if let old { try record(inverse, of: old, removed: [owner]) }
            if let target { try record(inverse, of: target, added: [owner]) }
            return
        }
        if let old, try destination(of: inverse, in: old)?.number == owner.number {
            try write(nil, to: inverse, in: old)
        }
        guard let target else { return }
        if let rival = try destination(of: inverse, in: target), rival.number != owner.number,
            try destination(of: toOne, in: rival)?.number == target.number
        {
            try write(nil, to: toOne, in: rival)
        }
        try write(owner, to: inverse, in: target)
    }

    /// - Parameter current: The members that the store has.
    mutating func set(_ toMany: Property, of owner: ObjectKey, from current: [ObjectKey], to members: [ObjectKey])
        throws
    {
        let (before, after) = (Set(current), Set(members))
        guard toMany.isOrdered ? current != members : before != after else { return }
        let (added, removed) = (members.filter { !before.contains($0) }, current.filter { !after.contains($0) })
        let inverse = schema.storedInverse(of: toMany)
        try record(toMany, of: owner, added: added, removed: removed, order: toMany.isOrdered ? members : nil)
        guard let inverse else { return }
        try load(added + removed)
        guard inverse.kind == .toOne else {
            for member in added { try record(inverse, of: member, added: [owner]) }
            for member in removed { try record(inverse, of: member, removed: [owner]) }
            return
        }
        for member in removed where try destination(of: inverse, in: member)?.number == owner.number {
            try write(nil, to: inverse, in: member)
        }
        for member in added {
            if let old = try destination(of: inverse, in: member), old.number != owner.number {
                try record(toMany, of: old, removed: [member])
            }
            try write(owner, to: inverse, in: member)
        }
    }

    /// Nil if the object is gone or lacks the property, as the far end of a damaged link may.
    private mutating func row(_ key: ObjectKey, having property: Property) throws -> Row? {
        let identity = schema.identity(of: key)
        if stored[identity] == nil { try load([key]) }
        let row = edited[identity] ?? stored[identity]
        return row.flatMap { schema.owner(of: property).subtree.contains($0.key.entity) ? $0 : nil }
    }

    private mutating func destination(of toOne: Property, in key: ObjectKey) throws -> ObjectKey? {
        try row(key, having: toOne)?.object(at: toOne.slot)
    }

    /// Leaves the inverse as it is.
    mutating func write(_ target: ObjectKey?, to toOne: Property, in key: ObjectKey) throws {
        guard var row = try row(key, having: toOne) else { return }
        row.setObject(target, at: toOne.slot)
        edited[schema.identity(of: key)] = row
        changedEnds.append(End(key: row.key, relationship: toOne))
    }

    /// The owner gets a new version too, so that a context which holds its old members finds a conflict.
    mutating func record(
        _ toMany: Property, of key: ObjectKey, added: [ObjectKey] = [], removed: [ObjectKey] = [],
        order: [ObjectKey]? = nil
    ) throws {
        guard let row = try row(key, having: toMany) else { return }
        edited[schema.identity(of: key)] = row
        links.append(ChangeSet.Link(relationship: toMany, owner: row.key, added: added, removed: removed, order: order))
        changedEnds.append(End(key: row.key, relationship: toMany))
    }
}
