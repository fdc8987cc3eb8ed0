import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Writes the to-many side of a save, once its rows are written: who is a member, and then in what order.
struct LinkWriter {
    private struct Pair: Hashable {
        let owner: ObjectKey
        let member: ObjectKey

        var reversed: Pair { Pair(owner: member, member: owner) }
    }

    /// What a save says about the order of one owner's members.
    private struct Arrangement {
        /// These come first.
        var order: [Int64] = []
        /// The newly added members. They go last, unless they have a position already.
        var arrivals: [Int64] = []
    }

    private let layout: Layout
    private let dialect: any SQLDialect
    private let connection: any SQLConnection
    private let keys: KeyAssignment
    /// By relationship, then by owner.
    private var arrangements: [Property: [Int64: Arrangement]] = [:]

    private var schema: Schema { layout.schema }

    init(layout: Layout, dialect: any SQLDialect, connection: any SQLConnection, keys: KeyAssignment) {
        self.layout = layout
        self.dialect = dialect
        self.connection = connection
        self.keys = keys
    }

    mutating func write(_ changes: ChangeSet) throws {
        try unlink(deleted: changes.deletions.map(\.key))
        for link in changes.links where link.relationship.isOrdered {
            let owner = keys[link.owner]
            for member in link.added { noteArrival(Pair(owner: owner, member: keys[member]), in: link.relationship) }
            guard let order = link.order?.map({ keys[$0].number }) else { continue }
            arrangements[link.relationship, default: [:]][owner.number, default: Arrangement()].order = order
        }
        try changeMembers(changes)
        noteArrivalsInCells(changes)
        for (relationship, owners) in arrangements.sorted(by: { $0.key.id < $1.key.id }) {
            try arrange(relationship, owners)
        }
    }

    private func unlink(deleted: [ObjectKey]) throws {
        guard !deleted.isEmpty else { return }
        let byEntity = Dictionary(grouping: deleted, by: \.entity)
        func run(_ sql: @autoclosure () -> SQL, for entity: Int) throws {
            let numbers = schema.entities[entity].subtree.flatMap { byEntity[$0] ?? [] }.map(\.number)
            if !numbers.isEmpty { try connection.execute(IntegerBatch(sql(), width: 1, numbers)) }
        }
        for relationship in schema.properties {
            guard let stored = layout.membership(of: relationship), stored.form != .inverseCell else { continue }
            try run(stored.removalOfOwner, for: relationship.owner)
            // The other side of a shared table removes these rows as their owner.
            if stored.isJoinTable, stored.form == .symmetric || partner(of: relationship) == nil {
                try run(stored.removalOfMember, for: relationship.destination)
            }
        }
    }

    /// The side that reads the same join table the other way round.
    private func partner(of relationship: Property) -> Property? {
        guard let stored = layout.membership(of: relationship), stored.isJoinTable,
            let inverse = schema.inverse(of: relationship), layout.membership(of: inverse)?.table == stored.table
        else { return nil }
        return inverse
    }

    private mutating func changeMembers(_ changes: ChangeSet) throws {
        guard !changes.links.isEmpty else { return }
        let deleted = Set(changes.deletions.map(\.key))
        var removed: [Property: [Pair]] = [:]
        var added: [Property: [Pair]] = [:]
        for link in changes.links {
            let relationship = link.relationship
            guard try layout.requireMembership(of: relationship).form != .inverseCell, !deleted.contains(link.owner)
            else { continue }
            let partner = partner(of: relationship)
            // Both sides report a link, so it is filed under one of them.
            func file(_ members: [ObjectKey], in lists: inout [Property: [Pair]]) throws -> [Pair] {
                let pairs = try members.filter { !deleted.contains($0) }
                    .map { Pair(owner: try keys.permanent(link.owner), member: try keys.permanent($0)) }
                if partner.map({ relationship.id <= $0.id }) ?? true { lists[relationship, default: []] += pairs }
                if let partner, partner.id <= relationship.id { lists[partner, default: []] += pairs.map(\.reversed) }
                return pairs
            }
            _ = try file(link.removed, in: &removed)
            for pair in try file(link.added, in: &added) {
                if let partner, partner.isOrdered { noteArrival(pair.reversed, in: partner) }
            }
        }
        for relationship in Set(removed.keys).union(added.keys).sorted(by: { $0.id < $1.id }) {
            let stored = try layout.requireMembership(of: relationship)
            try connection.execute(batch(stored.removal, removed[relationship] ?? []))
            if stored.isJoinTable {
                try connection.execute(batch(stored.addition(in: dialect), added[relationship] ?? []))
            } else {
                try claim(added[relationship] ?? [], for: relationship, stored: stored)
            }
        }
    }

    private func batch(_ sql: SQL, _ pairs: [Pair]) -> IntegerBatch {
        var seen = Set<Pair>()
        var integers: [Int64] = []
        for pair in pairs where seen.insert(pair).inserted {
            integers.append(pair.owner.number)
            integers.append(pair.member.number)
        }
        return IntegerBatch(sql, width: 2, integers)
    }

    private func claim(_ pairs: [Pair], for relationship: Property, stored: Layout.Membership) throws {
        let hasEntity = stored.owner.entityColumn != nil
        let integers = pairs.flatMap { pair in
            let entity = hasEntity ? [layout.numbers[pair.owner.entity]] : []
            return [pair.owner.number] + entity + [pair.member.number, pair.owner.number]
        }
        let sql = stored.claim(ownerTable: layout.table(of: relationship.owner))
        let destination = schema.destination(of: relationship)
        try connection.lockRows(pairs.map(\.member), of: destination, layout: layout, dialect: dialect)
        let missed = try connection.execute(IntegerBatch(sql, width: hasEntity ? 4 : 3, integers))
        guard !missed.isEmpty else { return }
        // A member that another writer deleted is no error.
        let held = QueryCompiler(for: destination, layout: layout, dialect: dialect)
            .select("1", primaryKeys: missed.map { .integer(pairs[$0].member.number) })
        guard try connection.integers(held).isEmpty else {
            throw ErrorCode.referentialIntegrity.error(
                "An object of \(destination.name) cannot be in \(schema.qualifiedName(of: relationship)) of two "
                    + "owners, because that relationship has no inverse. Remove it from the first owner, or give the "
                    + "relationship a to-many inverse.")
        }
    }

    /// An object whose to-one names a new owner needs a position in that owner's ordered to-many, even if no link
    /// reports the change.
    private mutating func noteArrivalsInCells(_ changes: ChangeSet) {
        for relationship in schema.properties where relationship.isOrdered {
            guard layout.membership(of: relationship)?.form == .inverseCell,
                let toOne = schema.inverse(of: relationship)
            else { continue }
            let holders = schema.owner(of: toOne).subtree
            func note(_ row: Row) {
                guard holders.contains(row.key.entity), let owner = row.object(at: toOne.slot) else { return }
                noteArrival(Pair(owner: keys[owner], member: keys[row.key]), in: relationship)
            }
            for row in changes.inserts { note(row) }
            for update in changes.updates where update.slots.contains(toOne.slot) { note(update.row) }
        }
    }

    private mutating func noteArrival(_ pair: Pair, in relationship: Property) {
        arrangements[relationship, default: [:]][pair.owner.number, default: Arrangement()].arrivals
            .append(pair.member.number)
    }

    private func arrange(_ relationship: Property, _ arrangements: [Int64: Arrangement]) throws {
        let stored = try layout.requireMembership(of: relationship)
        guard let column = stored.owner.orderColumn else {
            throw Layout.lacks("a column for the order", for: schema.qualifiedName(of: relationship))
        }
        let known = try connection.lastPlaces()
        let appended =
            stored.form == .symmetric
            ? [] : try append(arrangements, to: relationship, stored: stored, column: column, known: known)
        let changed = arrangements.filter { !appended.contains($0) && (!$1.order.isEmpty || !$1.arrivals.isEmpty) }
            .sorted { $0.key < $1.key }
        guard !changed.isEmpty else { return }
        let owners = changed.map { Value.integer($0.key) }
        if stored.form == .symmetric { try connection.execute(stored.mirroring(owners: owners, in: dialect)) }

        let found = try connection.integers(stored.places(in: column, owners: owners, dialect: dialect))
        var places: [Int64: [Int64: Int64]] = [:]
        for start in stride(from: 0, to: found.count, by: 3) {
            places[found[start], default: [:]][found[start + 1]] = found[start + 2]
        }
        var moves: [Int64] = []
        for (owner, arrangement) in changed {
            known?[relationship, owner] = nil
            let members = Self.order(places[owner] ?? [:], by: arrangement)
            for (entry, place) in zip(members, OrderKeys.assign(members.map(\.place))) where place != entry.place {
                moves += [place, owner, entry.member]
            }
        }
        try connection.execute(IntegerBatch(stored.placement(in: column), width: 3, moves))
    }

    /// Places the arrivals of the owners whose order is otherwise unchanged, without reading their other members.
    /// Returns those owners.
    private func append(
        _ arrangements: [Int64: Arrangement], to relationship: Property, stored: Layout.Membership, column: String,
        known: LastPlaces?
    ) throws -> Set<Int64> {
        var (lasts, unknown) = ([(owner: Int64, place: Int64)](), [Value]())
        for (owner, arrangement) in arrangements where arrangement.order.isEmpty && !arrangement.arrivals.isEmpty {
            if let place = known?[relationship, owner] {
                lasts.append((owner, place))
            } else {
                unknown.append(.integer(owner))
            }
        }
        if !unknown.isEmpty {
            let found = try connection.integers(stored.lastPlaces(in: column, owners: unknown, dialect: dialect))
            lasts += stride(from: 0, to: found.count, by: 2).map { (found[$0], found[$0 + 1]) }
        }
        var (appended, moves) = (Set<Int64>(), [Int64]())
        for (owner, last) in lasts {
            var seen = Set<Int64>()
            let members = arrangements[owner]?.arrivals.filter { seen.insert($0).inserted } ?? []
            guard let places = OrderKeys.appending(members.count, after: last) else { continue }
            appended.insert(owner)
            known?[relationship, owner] = places.last
            for (member, place) in zip(members, places) { moves += [place, owner, member] }
        }
        if moves.isEmpty { return appended }
        try connection.execute(IntegerBatch(stored.firstPlacement(in: column), width: 3, moves))
        return appended
    }

    /// The members in their new order. Those that the writer does not know keep theirs, after the known ones.
    private static func order(_ places: [Int64: Int64], by arrangement: Arrangement) -> [(member: Int64, place: Int64)]
    {
        var others = places
        func take(_ members: [Int64]) -> [(member: Int64, place: Int64)] {
            members.compactMap { member in others.removeValue(forKey: member).map { (member, $0) } }
        }
        let first = take(arrangement.order)
        let last = take(arrangement.arrivals.filter { places[$0] == 0 })
        return first + others.sorted { ($0.value, $0.key) < ($1.value, $1.key) }.map { ($0.key, $0.value) } + last
    }
}

extension KeyAssignment {
    /// - Throws: An error for a temporary key that is not among the save's inserts.
    package func permanent(_ key: ObjectKey) throws -> ObjectKey {
        let result = self[key]
        guard !result.isTemporary else {
            throw ErrorCode.referentialIntegrity.error("A saved object refers to an object that was never saved.")
        }
        return result
    }
}
