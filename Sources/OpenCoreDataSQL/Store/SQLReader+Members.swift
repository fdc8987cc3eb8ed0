import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLReader {
    func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        guard !owners.isEmpty else { return [] }
        let plan = plans[relationship.destination]
        let (rows, links) = try connection.rows(select(plan.selection, of: relationship, owners), plan: plan)
        return try lists(of: rows, number: { $0.key.number }, LinkColumns(values: links), relationship, owners)
    }

    func memberKeys(of relationship: Property, owners: [ObjectKey]) throws -> [[ObjectKey]] {
        guard !owners.isEmpty else { return [] }
        let (alias, decoder) = (Source.alias(0), plans[relationship.destination].keys)
        let found = try connection.integers(
            select("\(alias).\(.primaryKey), \(alias).\(.entityNumber)", of: relationship, owners))
        let links = LinkColumns(values: found, leading: 2)
        let keys = try stride(from: 0, to: found.count, by: links.width).map {
            try decoder.key(entityNumber: found[$0 + 1], primaryKey: found[$0])
        }
        return try lists(of: keys, number: { $0.number }, links, relationship, owners)
    }

    private func select(_ columns: SQL, of relationship: Property, _ owners: [ObjectKey]) throws -> SQL {
        var compiler = QueryCompiler(for: schema.destination(of: relationship), layout: layout, dialect: dialect)
        return try compiler.members(of: relationship, owners: owners.map { .integer($0.number) }, columns: columns)
    }

    /// Each owner's members in order. Sorting small lists here is cheaper than having the database sort whole rows.
    private func lists<Member>(
        of members: [Member], number: (Member) -> Int64, _ links: LinkColumns, _ relationship: Property,
        _ owners: [ObjectKey]
    ) throws -> [[Member]] {
        var runs = KeyMap<[Range<Int>]>()
        var (start, lacksOwner) = (0, false)
        for end in stride(from: 1, through: members.count, by: 1)
        where end == members.count || links.owner(at: end) != links.owner(at: start) {
            let owner = ObjectKey(entity: 0, number: links.owner(at: start))
            lacksOwner = lacksOwner || owner.number == 0
            var known = runs.removeValue(forKey: owner) ?? []
            known.append(start..<end)
            (runs[owner], start) = (known, end)
        }
        if lacksOwner {
            let empty = owners.map(\.number).filter { runs[$0] == nil }
            try confirmAbsence(of: empty, in: schema.owner(of: relationship))
        }
        let unfound = members.indices.filter { number(members[$0]) == 0 }
        if !unfound.isEmpty {
            try confirmAbsence(of: unfound.map(links.member), in: schema.destination(of: relationship))
        }
        return owners.map { owner in
            var positions = Array((runs[owner.number] ?? []).joined())
            if !unfound.isEmpty { positions.removeAll { number(members[$0]) == 0 } }
            let places = positions.map { (links.place(at: $0), number(members[$0])) }
            guard zip(places, places.dropFirst()).contains(where: >) else { return positions.map { members[$0] } }
            return places.indices.sorted { places[$0] < places[$1] }.map { members[positions[$0]] }
        }
    }
}

/// The three columns that `QueryCompiler.members(of:owners:columns:)` adds to each result.
private struct LinkColumns {
    let values: [Int64]
    /// How many other columns come first.
    var leading: Int = 0

    var width: Int { leading + 3 }

    /// 0 if the owner's row was not found.
    func owner(at result: Int) -> Int64 { values[result * width + leading] }

    func place(at result: Int) -> Int64 { values[result * width + leading + 1] }

    /// The primary key that the link names, even if that row was not found.
    func member(at result: Int) -> Int64 { values[result * width + leading + 2] }
}
