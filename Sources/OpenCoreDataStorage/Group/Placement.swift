import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The store that each new object goes to: the one that it was assigned to, or else that of the objects that it is
/// linked to, or else the first that has its entity.
package struct Placement {
    private var tags: [ObjectKey: Int]

    /// - Parameters:
    ///   - levels: The unsaved changes of a context and of its ancestors.
    ///   - members: The stores, in the order in which they are preferred.
    package init(_ levels: [ChangeSet], assigned: [ObjectKey: Int], among members: [GroupMember], schema: Schema) {
        tags = assigned
        var neighbours: [ObjectKey: [ObjectKey]] = [:]
        for (owner, _, target) in levels.flatMap({ $0.newLinks(in: schema) }) {
            if owner.isTemporary { neighbours[owner, default: []].append(target) }
            if target.isTemporary { neighbours[target, default: []].append(owner) }
        }
        for start in levels.flatMap(\.inserts).map(\.key) where self[start] == nil {
            let (cluster, anchor) = cluster(around: start, neighbours: neighbours)
            let home = members.first { member in
                anchor.map { $0 == member.tag } ?? cluster.allSatisfy { member.holds($0.entity) }
            }
            for key in cluster {
                // If no store fits, the save fails later with an error that names the link or the entity.
                let fitting = home?.holds(key.entity) == true ? home : members.first { $0.holds(key.entity) }
                tags[key] = (fitting ?? members.first)?.tag
            }
        }
    }

    /// Nil for a temporary key that no change inserts.
    package subscript(key: ObjectKey) -> Int? { key.tag ?? tags[key] }

    /// - Throws: `NSManagedObjectExternalRelationshipError` for a link from one store to another.
    package func checkLinks(of changes: ChangeSet, in schema: Schema) throws {
        for (owner, relationship, target) in changes.newLinks(in: schema) {
            guard let from = self[owner], let to = self[target], from != to else { continue }
            throw ErrorCode.externalRelationship.error(
                "\(schema.qualifiedName(of: relationship)) leads to an object of another store, so nothing was saved. "
                    + "Keep linked objects in one store, or use a fetched property.")
        }
    }

    /// By tag, each store's share of the changes, under the keys that it knows.
    package func split(_ changes: ChangeSet) -> [Int: ChangeSet] {
        var shares: [Int: ChangeSet] = [:]
        func add<Change>(_ change: Change, of key: ObjectKey, to list: WritableKeyPath<ChangeSet, [Change]>) {
            guard let tag = self[key] else { preconditionFailure("Every inserted object has been placed.") }
            shares[tag, default: ChangeSet()][keyPath: list].append(change)
        }
        for row in changes.inserts { add(row.mappingKeys(\.untagged), of: row.key, to: \.inserts) }
        for update in changes.updates {
            let local = ChangeSet.Update(
                row: update.row.mappingKeys(\.untagged), slots: update.slots, isOnlyCheck: update.isOnlyCheck)
            add(local, of: update.row.key, to: \.updates)
        }
        for deletion in changes.deletions {
            let local = ChangeSet.Deletion(key: deletion.key.untagged, version: deletion.version)
            add(local, of: deletion.key, to: \.deletions)
        }
        for link in changes.links {
            let local = ChangeSet.Link(
                relationship: link.relationship, owner: link.owner.untagged, added: link.added.map(\.untagged),
                removed: link.removed.map(\.untagged), order: link.order?.map(\.untagged))
            add(local, of: link.owner, to: \.links)
        }
        return shares
    }

    /// The unplaced objects that links join to this one, and the store of the first placed object that they reach.
    private func cluster(around start: ObjectKey, neighbours: [ObjectKey: [ObjectKey]]) -> ([ObjectKey], anchor: Int?) {
        var (cluster, seen): ([ObjectKey], Set<ObjectKey>) = ([start], [start])
        var anchor: Int?
        var next = 0
        while next < cluster.count {
            for neighbour in neighbours[cluster[next]] ?? [] where seen.insert(neighbour).inserted {
                if let tag = self[neighbour] { anchor = anchor ?? tag } else { cluster.append(neighbour) }
            }
            next += 1
        }
        return (cluster, anchor)
    }
}

extension ChangeSet {
    fileprivate typealias NewLink = (owner: ObjectKey, relationship: Property, target: ObjectKey)

    fileprivate func newLinks(in schema: Schema) -> [NewLink] {
        func toOnes(of row: Row, at slots: some Sequence<Int>) -> [NewLink] {
            slots.compactMap { slot in
                row.object(at: slot).map { (row.key, schema.entities[row.key.entity].cells[slot], $0) }
            }
        }
        let toManys: [NewLink] = links.flatMap { link in link.added.map { (link.owner, link.relationship, $0) } }
        return inserts.flatMap { toOnes(of: $0, at: 0..<$0.cellCount) }
            + updates.flatMap { toOnes(of: $0.row, at: $0.slots) } + toManys
    }
}
