import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLReader {
    func memberKeys(of relationship: Property, owners: [ObjectKey]) throws -> [[ObjectKey]] {
        guard !owners.isEmpty else { return [] }
        var compiler = QueryCompiler(for: schema.destination(of: relationship), layout: layout, dialect: dialect)
        let alias = Source.alias(0)
        let sql = try compiler.members(
            of: relationship, owners: owners.map { .integer($0.number) },
            columns: "\(alias).\(.primaryKey), \(alias).\(.entityNumber)")
        let decoder = plans[relationship.destination].keys
        let found = try connection.integers(sql)
        var members: [Int64: [(place: Int64, key: ObjectKey)]] = [:]
        for start in stride(from: 0, to: found.count, by: 4) {
            let key = try decoder.key(entityNumber: found[start + 1], primaryKey: found[start])
            members[found[start + 2], default: []].append((found[start + 3], key))
        }
        return owners.map { owner in
            (members[owner.number] ?? []).sorted { ($0.place, $0.key.number) < ($1.place, $1.key.number) }.map(\.key)
        }
    }
}
