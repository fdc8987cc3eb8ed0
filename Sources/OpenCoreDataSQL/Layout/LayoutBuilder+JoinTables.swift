import OpenCoreDataSchema

extension LayoutBuilder {
    /// The side of a many-to-many that is met first names the table.
    mutating func addJoinTables() {
        var names = NamePool()
        for entity in schema.entities.sorted(by: { $0.name < $1.name }) {
            for side in Self.inDictionaryOrder(entity.relationships) where side.kind == .toMany && side.isStored {
                guard layout.memberships[side.id] == nil, let inverse = schema.storedInverse(of: side) else { continue }
                let first = names.claim(layout.memberColumn(of: inverse))
                let second = side == inverse ? Layout.reflexiveColumn : names.claim(layout.memberColumn(of: side))
                var columns = [first, second]
                if inverse.isOrdered { columns.append(Layout.orderColumn(beside: first)) }
                if side.isOrdered && side != inverse { columns.append(Layout.orderColumn(beside: second)) }

                let table = layout.joinTable(of: side)
                layout.tables.append(
                    Layout.Table(name: table, columns: columns.map { .init(name: $0, type: .integer64) }, keyCount: 2))
                addIndex("\(table)_\(second)_INDEX", on: table, terms: [(second, nil), (first, nil)])
                if side != inverse { layout.read(side, from: table, owner: first, member: second) }
                if schema.storedInverse(of: inverse) == side {
                    layout.read(inverse, from: table, owner: second, member: first)
                }
            }
        }
    }

    /// The order in which a dictionary of Apple's Foundation, keyed by these names, would list them.
    private static func inDictionaryOrder(_ properties: [Property]) -> [Property] {
        let sizes = [
            (3, 3), (6, 7), (11, 13), (19, 23), (32, 41), (52, 71), (85, 127), (118, 191), (155, 251), (237, 383),
        ]
        let size = sizes.first { capacity, _ in properties.count <= capacity }?.1 ?? 2 * properties.count
        var buckets = [Property?](repeating: nil, count: size)
        for property in properties.sorted(by: { $0.name < $1.name }) {
            var bucket = Int(hash(property.name) % UInt64(size))
            while buckets[bucket] != nil { bucket = (bucket + 1) % size }
            buckets[bucket] = property
        }
        return buckets.compactMap { $0 }
    }

    private static func hash(_ name: String) -> UInt64 {
        let count = name.utf16.count
        // Each whole group of four units multiplies by a number that is not quite 257⁴.
        let units = name.utf16.map(UInt64.init)
        var hash = UInt64(count)
        for start in stride(from: 0, to: count, by: 4) {
            let group = units[start..<min(start + 4, count)]
            let seed = group.count == 4 ? 0 : hash
            hash = group.reduce(seed) { $0 &* 257 &+ $1 } &+ (group.count == 4 ? hash &* 67_503_105 : 0)
        }
        return hash &+ (hash << UInt64(count % 32))
    }
}

extension Layout {
    package static let reflexiveColumn: String = "REFLEXIVE"

    package static func orderColumn(beside member: String) -> String { "Z_FOK_" + member.dropFirst(2) }

    func joinTable(of side: Property) -> String { "Z_\(numbers[side.owner])\(side.name.uppercased())" }

    /// The join table's column for this side's members, before any number that tells repeats apart.
    func memberColumn(of side: Property) -> String { "Z_\(numbers[side.destination])\(side.name.uppercased())" }

    func read(_ side: Property, from table: String, owner: String, member: String) {
        memberships[side.id] = Membership(
            form: side.inverse == side.id ? .symmetric : .joinTable, table: table,
            owner: Cell(column: owner, orderColumn: side.isOrdered ? Self.orderColumn(beside: member) : nil),
            member: member)
    }
}
