import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The contents of a `MemoryStore`.
struct MemoryTables: RowSource, Sendable {
    private struct Constraint: Sendable {
        let entity: Entity
        let properties: [Property]
        var holders: Set<[Value]> = []

        /// The row's values for the constraint. Nil if the constraint does not apply to the row.
        func values(of row: Row) -> [Value]? {
            guard entity.subtree.contains(row.key.entity) else { return nil }
            let values = properties.map { row[$0.slot] }
            return values.contains(where: \.isNull) ? nil : values
        }
    }

    let schema: Schema
    private let derivations: Derivations
    /// For each root entity, the row of each primary key from 1. Deleted and reserved keys hold nil.
    private var tables: [[Row?]]
    /// For each to-many, the members by their owner's primary key. Deleted members are skipped on reading.
    private var links: [[Int64: [ObjectKey]]]
    private var constraints: [Constraint]

    init(schema: Schema) throws {
        self.schema = schema
        derivations = try Derivations(schema)
        tables = Array(repeating: [], count: schema.entities.count)
        links = Array(repeating: [:], count: schema.properties.count)
        constraints = schema.entities.flatMap { entity in
            entity.uniquenessConstraints.map { Constraint(entity: entity, properties: $0) }
        }
    }

    /// The rows of the entity's whole hierarchy, by primary key.
    func rows(of entity: Entity) -> [Row] { tables[entity.root].compactMap { $0 } }

    func row(for key: ObjectKey) -> Row? {
        let root = schema.entities[key.entity].root
        return tables[root].indices.contains(Int(key.number) - 1) ? tables[root][Int(key.number) - 1] : nil
    }

    func members(of relationship: Property, owner: ObjectKey) -> [Row] {
        let keys = links[relationship.id][owner.number] ?? []
        let reference = reference(of: relationship)
        var seen = Set<Int64>()
        return (relationship.isOrdered ? keys : keys.sorted { $0.number < $1.number })
            .compactMap { seen.insert($0.number).inserted ? row(for: $0) : nil }
            .filter { row in reference.map { row.object(at: $0.slot)?.number == owner.number } ?? true }
    }

    /// The to-one inverse of a one-to-many. As in SQL, the member's to-one decides who its owner is.
    private func reference(of relationship: Property) -> Property? {
        schema.storedInverse(of: relationship).flatMap { $0.hasCell && $0.inverse == relationship.id ? $0 : nil }
    }

    mutating func reserveKeys(count: Int, for entity: Entity) -> Range<Int64> {
        let first = Int64(tables[entity.root].count + 1)
        tables[entity.root] += repeatElement(nil, count: count)
        return first..<first + Int64(count)
    }

    /// Applies all the changes, with their effects on derived attributes, or none.
    mutating func apply(_ changes: ChangeSet) throws -> KeyAssignment {
        guard !derivations.all.isEmpty else { return try write(changes) }
        // Deriving can fail after the rows are written.
        var draft = self
        let assignment = try derivations.write(changes, to: &draft)
        self = draft
        return assignment
    }

    /// Everything that can fail is checked before the first change.
    mutating func write(_ changes: ChangeSet) throws -> KeyAssignment {
        try checkVersions(changes)
        let replaced = (changes.updates.map(\.row.key) + changes.deletions.map(\.key)).compactMap(row)
        var written = changes.inserts + changes.updates.map(\.row)
        for attribute in derivations.all.map(\.attribute) {
            let holders = schema.owner(of: attribute).subtree
            for index in written.indices where holders.contains(written[index].key.entity) {
                let stored = index < changes.inserts.count ? nil : row(for: written[index].key)
                written[index][attribute.slot] = stored?[attribute.slot] ?? .null
            }
        }
        try checkUniqueness(of: written, replacing: replaced)

        let assignment = KeyAssignment(changes.inserts.map(\.key), schema: schema) { reserveKeys(count: $1, for: $0) }
        for index in written.indices {
            assignment.apply(to: &written[index])
            written[index].version += 1
        }
        let moves = unreportedMoves(of: written, beside: changes.links, assignment)
        store(written, replacing: replaced)
        dropMemberships(of: changes.inserts.filter { $0.version > 0 }.map(\.key))
        for link in changes.links + moves { apply(link, assignment) }
        for deletion in changes.deletions where row(for: deletion.key) != nil {
            store(nil, at: deletion.key)
            for relationship in schema.entities[deletion.key.entity].relationships {
                links[relationship.id][deletion.key.number] = nil
            }
        }
        return assignment
    }

    /// The changes to one-to-manys that show in the members' to-one cells but are missing from `links`. Call it before
    /// the rows are stored.
    private func unreportedMoves(of written: [Row], beside links: [ChangeSet.Link], _ assignment: KeyAssignment)
        -> [ChangeSet.Link]
    {
        schema.properties.flatMap { relationship -> [ChangeSet.Link] in
            guard relationship.kind == .toMany, relationship.isStored, let reference = reference(of: relationship)
            else { return [] }
            var reported: [Int64: Set<Int64>] = [:]
            for link in links where link.relationship == relationship {
                reported[assignment[link.owner].number] = Set((link.added + link.removed).map { assignment[$0].number })
            }
            var moves: [ChangeSet.Link] = []
            for new in written where schema.owner(of: reference).subtree.contains(new.key.entity) {
                let (from, to) = (row(for: new.key)?.object(at: reference.slot), new.object(at: reference.slot))
                guard from?.number != to?.number else { continue }
                for (owner, added, removed) in [(from, [], [new.key]), (to, [new.key], [])] {
                    guard let owner, reported[owner.number]?.contains(new.key.number) != true else { continue }
                    moves.append(
                        ChangeSet.Link(relationship: relationship, owner: owner, added: added, removed: removed))
                }
            }
            return moves
        }
    }

    /// Removes these objects from every to-many. A deleted member stays in its lists and is only skipped on reading, so
    /// without this an object that is inserted again would rejoin them.
    private mutating func dropMemberships(of keys: [ObjectKey]) {
        guard !keys.isEmpty else { return }
        for relationship in schema.properties where relationship.kind == .toMany {
            let root = schema.destination(of: relationship).root
            let numbers = Set(keys.filter { schema.entities[$0.entity].root == root }.map(\.number))
            guard !numbers.isEmpty else { continue }
            links[relationship.id] = links[relationship.id].mapValues { $0.filter { !numbers.contains($0.number) } }
        }
    }

    private mutating func store(_ written: [Row], replacing replaced: [Row]) {
        for row in written { store(row, at: row.key) }
        for index in constraints.indices {
            let (freed, taken) = (
                replaced.compactMap(constraints[index].values), written.compactMap(constraints[index].values)
            )
            constraints[index].holders.subtract(freed)
            constraints[index].holders.formUnion(taken)
        }
    }

    private mutating func store(_ row: Row?, at key: ObjectKey) {
        tables[schema.entities[key.entity].root][Int(key.number) - 1] = row
    }

    private mutating func apply(_ link: ChangeSet.Link, _ assignment: KeyAssignment) {
        let owner = assignment[link.owner].number
        var members = links[link.relationship.id].removeValue(forKey: owner) ?? []
        let ordered = link.order?.map { assignment[$0] }
        let reference = reference(of: link.relationship)
        let removed = link.removed.filter { member in
            reference.map { row(for: member)?.object(at: $0.slot)?.number != owner } ?? true
        }
        let displaced = Set((removed + (ordered ?? [])).map(\.number))
        if !displaced.isEmpty { members.removeAll { displaced.contains($0.number) } }
        if let ordered {
            members = ordered + members
        } else {
            members += link.added.map { assignment[$0] }
        }
        if !members.isEmpty { links[link.relationship.id][owner] = members }
    }

    private func checkVersions(_ changes: ChangeSet) throws {
        let stale =
            changes.updates.filter { row(for: $0.row.key)?.version != $0.row.version }.map(\.row.key)
            + changes.deletions.filter { row(for: $0.key)?.version ?? $0.version != $0.version }.map(\.key)
        guard stale.isEmpty else { throw SaveConflict.versions(stale) }
    }

    private func checkUniqueness(of written: [Row], replacing replaced: [Row]) throws {
        for constraint in constraints {
            let freed = Set(replaced.compactMap(constraint.values))
            var taken = Set<[Value]>()
            for values in written.compactMap(constraint.values) {
                guard taken.insert(values).inserted, !constraint.holders.contains(values) || freed.contains(values)
                else {
                    throw SaveConflict.uniqueness(constraint.entity, constraint.properties)
                }
            }
        }
    }
}

extension MemoryTables: DerivationTarget {
    var reader: MemoryTables { self }

    mutating func overwrite(_ attribute: Property, in rows: [Row]) throws {
        let replaced = rows.compactMap { row(for: $0.key) }
        var written = replaced
        for index in written.indices { written[index][attribute.slot] = rows[index][attribute.slot] }
        try checkUniqueness(of: written, replacing: replaced)
        store(written, replacing: replaced)
    }
}
