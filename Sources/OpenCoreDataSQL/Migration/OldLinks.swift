import OpenCoreDataSchema

/// One direction of a relationship of the new version: from the objects that hold links to their targets.
struct Side {
    let holder: Entity
    let target: Entity
    /// The relationship from holder to target, and the one back. At least one exists.
    let forward: Property?
    let backward: Property?

    init(of relationship: Property, in schema: Schema) {
        (holder, target) = (schema.owner(of: relationship), schema.destination(of: relationship))
        forward = relationship
        backward = schema.properties.first {
            $0.isStored && $0.inverse == relationship.id && schema.storedInverse(of: relationship) ?? $0 == $0
        }
    }

    /// From the members of a to-many that has no inverse to their owner.
    init(membersOf toMany: Property, in schema: Schema) {
        (holder, target) = (schema.destination(of: toMany), schema.owner(of: toMany))
        (forward, backward) = (nil, toMany)
    }
}

/// Links as the old version stores them: the rows of any table, with a key for each end.
struct OldLinks {
    struct End {
        let column: String
        /// Holds the concrete entity of this end.
        var entityColumn: String?
        /// Holds this end's place among the members of the other.
        var placeColumn: String?
        /// The entity that the old version declares for this end.
        let declared: Entity
        /// The old entities whose links are wanted.
        var entities: [Entity] = []

        var isWhole: Bool { declared.subtree.allSatisfy { index in entities.contains { $0.index == index } } }

        fileprivate mutating func absorb(_ other: End) {
            entityColumn = entityColumn ?? other.entityColumn
            placeColumn = placeColumn ?? other.placeColumn
            entities += other.entities.filter { entity in !entities.contains { $0 === entity } }
        }
    }

    let table: String
    var holder: End
    var target: End

    var reversed: OldLinks { OldLinks(table: table, holder: target, target: holder) }

    /// Whether the links are in the holders' own rows.
    var isInHolder: Bool { holder.column == "Z_PK" }

    /// A table that links both ways is read twice, since a link may be stored only once.
    static func all(of relationship: Property, in layout: Layout) -> [OldLinks] {
        let (owner, member) = (layout.schema.owner(of: relationship), layout.schema.destination(of: relationship))
        guard let stored = layout.membership(of: relationship) else {
            let cell = layout.cell(of: relationship)
            let holder = End(column: "Z_PK", placeColumn: cell.orderColumn, declared: owner)
            let target = End(column: cell.column, entityColumn: cell.entityColumn, declared: member)
            return [OldLinks(table: layout.tableNames[owner.index], holder: holder, target: target)]
        }
        let links = OldLinks(
            table: stored.table,
            holder: End(column: stored.owner.column, entityColumn: stored.owner.entityColumn, declared: owner),
            target: End(column: stored.member, placeColumn: stored.owner.orderColumn, declared: member))
        return stored.form == .symmetric ? [links, links.reversed] : [links]
    }
}

extension LayoutChange {
    /// Everything in the old version that a side continues, from either of its two relationships.
    func oldLinks(of side: Side) -> [OldLinks] {
        let forward = origins(of: side.forward)
        // The two cells of a one-to-one say the same.
        let backward = origins(of: side.backward).filter { origin, _ in
            !(origin.kind == .toOne && forward.contains { $0.0.kind == .toOne && $0.0.inverse == origin.id })
        }
        let found =
            forward.flatMap { links(of: $0, owners: $1, members: difference.origins(under: side.target)) }
            + backward.flatMap { links(of: $0, owners: $1, members: difference.origins(under: side.holder)) }
            .map(\.reversed)
        return found.reduce(into: []) { merged, links in
            let known = merged.firstIndex {
                ($0.table, $0.holder.column, $0.target.column) == (
                    links.table, links.holder.column, links.target.column
                )
            }
            guard let known else { return merged.append(links) }
            merged[known].holder.absorb(links.holder)
            merged[known].target.absorb(links.target)
        }
    }

    /// The old relationships that a new one continues, each with the old entities for which it does.
    func origins(of relationship: Property?) -> [(Property, [Entity])] {
        guard let relationship else { return [] }
        var owners: [Property: [Entity]] = [:]
        for entity in new.schema.entities[new.schema.owner(of: relationship).subtree] {
            guard let former = difference.origin(of: entity),
                let origin = difference.origin(of: relationship, in: entity)
            else { continue }
            owners[origin, default: []].append(former)
        }
        return owners.sorted { $0.key.id < $1.key.id }.map { ($0, $1) }
    }

    /// Empty if none of the members can be in the relationship.
    func links(of origin: Property, owners: [Entity], members: [Entity]) -> [OldLinks] {
        let members = members.filter { old.schema.destination(of: origin).subtree.contains($0.index) }
        return (members.isEmpty ? [] : OldLinks.all(of: origin, in: old)).map { links in
            var links = links
            (links.holder.entities, links.target.entities) = (owners, members)
            return links
        }
    }
}
