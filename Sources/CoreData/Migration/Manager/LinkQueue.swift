import OpenCoreDataSchema
import OpenCoreDataStorage

/// Links between saved objects that wait to be written as keys, so that a huge to-many needs no objects.
///
/// A write may have to go through all the members that an owner has so far, to place new ones or to count them. So the
/// queue grows with what has been written, which keeps the total work close to linear.
struct LinkQueue {
    private var links: [Property: [(owner: ObjectKey, members: [ObjectKey])]] = [:]
    private var count: Int = 0
    private var written: Int = 0

    var isEmpty: Bool { count == 0 }

    var isFull: Bool { count >= limit }

    private var limit: Int { max(5000, written / 16) }

    /// Whether the queue can write this relationship. One-to-one links can displace other links, and inverses that do
    /// not name each other have special rules, so those are set through objects.
    static func accepts(_ relationship: Property, of owner: NSManagedObject, to members: [ObjectKey]) -> Bool {
        let schema = owner.runtime.schema
        guard relationship.isStored, !owner.key.isTemporary, !members.contains(where: \.isTemporary) else {
            return false
        }
        guard let inverse = schema.storedInverse(of: relationship) else { return true }
        return inverse.inverse == relationship.id && (relationship.kind == .toMany || inverse.kind == .toMany)
            && schema.destination(of: inverse).subtree.contains(owner.key.entity)
            && members.allSatisfy { schema.owner(of: inverse).subtree.contains($0.entity) }
    }

    /// In an ordered relationship the members go first, in this order.
    mutating func add(_ members: [ObjectKey], to relationship: Property, of owner: ObjectKey) {
        links[relationship, default: []].append((owner, members))
        count += members.count
    }

    /// Objects that have been read from the store are out of date afterwards.
    mutating func write(to store: any Store) throws {
        let waiting = links.sorted { $0.key.id < $1.key.id }
        (links, count) = ([:], 0)
        for (relationship, entries) in waiting {
            let inverse = store.schema.storedInverse(of: relationship)
            var changes = ChangeSet()
            if relationship.kind == .toOne {
                try setCells(relationship, entries.map { ($0.owner, $0.members[0]) }, in: store)
                continue
            } else if let inverse, inverse.kind == .toOne {
                try setCells(inverse, entries.flatMap { entry in entry.members.map { ($0, entry.owner) } }, in: store)
                guard relationship.isOrdered else { continue }
            }
            changes.links = entries.map { owner, members in
                ChangeSet.Link(
                    relationship: relationship, owner: owner, added: inverse?.kind == .toOne ? [] : members,
                    removed: [],
                    order: relationship.isOrdered ? members : nil)
            }
            _ = try store.save(changes)
            written += changes.links.reduce(0) { $0 + $1.added.count }
        }
    }

    /// Rows are read for their versions, and to pass over the links that the other side has made.
    private mutating func setCells(
        _ toOne: Property, _ pairs: [(holder: ObjectKey, target: ObjectKey)], in store: any Store
    ) throws {
        let size = store.schema.owner(of: toOne).migrationBatchSize
        var rest = pairs[...]
        while !rest.isEmpty {
            let part = rest.prefix(limit)
            let targets = Dictionary(part.lazy.map { ($0.holder.number, $0.target) }) { _, last in last }
            var changes = ChangeSet()
            for holders in part.map(\.holder).distinct.batches(of: size) {
                for row in try store.rows(for: holders) where row.object(at: toOne.slot) != targets[row.key.number] {
                    var cell = Row(key: row.key, version: row.version, cellCount: toOne.slot + 1)
                    cell.setObject(targets[row.key.number], at: toOne.slot)
                    changes.updates.append(ChangeSet.Update(row: cell, slots: [toOne.slot]))
                }
            }
            if changes.hasObjectChanges { _ = try store.save(changes) }
            written += part.count
            rest = rest.dropFirst(part.count)
        }
    }
}
