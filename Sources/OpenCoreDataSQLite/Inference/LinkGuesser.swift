import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// Finds the entity that a column of whole numbers links to. The tables say so only for a destination that has
/// sub-entities. For any other, the column's values and its name have to agree on one.
///
/// A wrong link would show wrong objects, so a column that leaves doubt stays a number.
struct LinkGuesser {
    private static let sampleSize: Int = 500
    /// An old model's indexed attribute has the same index as a to-one.
    private static let endingsOfNumbers: [String] = [
        "ID", "COUNT", "INDEX", "NUMBER", "ORDER", "TYPE", "STATE", "STATUS",
    ]

    let entities: [StoredEntity]
    let connection: SQLiteConnection

    func destination(of column: String, in root: StoredEntity) throws -> StoredEntity? {
        if let stated = root.table.cell(of: column).entityColumn.flatMap({ NumberedName($0.dropFirst()) }) {
            return entities.first { $0.number == stated.number }
        }
        let keys = try connection.values(
            """
            SELECT DISTINCT \(name: column) FROM \(name: root.table.name) WHERE \(name: column) <> 0 \
            ORDER BY 1 DESC LIMIT \(literal: Self.sampleSize)
            """, as: [.natural]
        ).map { $0[0] }
        guard keys.allSatisfy({ (1...ObjectKey.numberLimit).contains($0.int64) }) else { return nil }
        let stem = String(column.dropFirst().reversed().drop(while: \.isNumber).reversed())
        let (leaves, counts) = (entities.filter { !$0.hasSubentities }, try countsOfObjects(with: keys))
        // Links to deleted objects do not outweigh an exact name.
        if let exact = leaves.first(where: { $0.name.uppercased() == stem }),
            keys.isEmpty || counts[exact.number] != nil
        {
            return exact
        }
        guard
            !Self.endingsOfNumbers.contains(where: stem.hasSuffix)
                || leaves.contains(where: { $0.words.last.map(stem.hasSuffix) == true })
        else { return nil }
        let holders = leaves.filter { counts[$0.number, default: 0] == keys.count }
        var likely = Self.bestNamed(among: holders, for: stem)
        if likely.isEmpty, stem.hasPrefix("PARENT") { likely = holders.filter { $0.table.name == root.table.name } }
        guard !keys.isEmpty else { return likely.count == 1 ? likely[0] : nil }
        let mirrored = try holders.filter { try isMirrored(column, of: root, by: $0) }
        let agreed = mirrored.filter { entity in likely.isEmpty || likely.contains { $0.number == entity.number } }
        if agreed.count == 1 { return agreed[0] }
        // Objects that were made side by side have equal keys, and so mirror each other by chance.
        if agreed.isEmpty, mirrored.count == 1, keys.count > 1, try hasUnequalKeys(in: column, of: root) {
            return mirrored[0]
        }
        if likely.isEmpty { likely = holders }
        return try likely.count == 1 ? likely[0] : filled(by: keys.count, among: likely, from: root)
    }

    private func hasUnequalKeys(in column: String, of root: StoredEntity) throws -> Bool {
        try !connection.integers(
            "SELECT 1 FROM \(name: root.table.name) WHERE \(name: column) NOT IN (0, Z_PK) LIMIT 1"
        ).isEmpty
    }

    /// The entity whose objects the keys nearly use up, if that would be a great coincidence with any other.
    private func filled(by keyCount: Int, among holders: [StoredEntity], from root: StoredEntity) throws
        -> StoredEntity?
    {
        let sizes = try holders.map {
            let count: SQL = "SELECT COUNT(*) FROM \(name: $0.table.name) WHERE Z_ENT = \(literal: $0.number)"
            return (entity: $0, count: Double(try connection.integers(count)[0]))
        }.sorted { $0.count < $1.count }
        guard sizes.count > 1, Double(keyCount) >= 0.8 * sizes[0].count,
            pow(sizes[1].count / sizes[0].count, Double(keyCount)) >= 1000
        else { return nil }
        // The managers may be as many as the departments, which have a column of their own.
        return root.table.has("Z" + sizes[0].entity.name.uppercased()) ? nil : sizes[0].entity
    }

    /// Whether the other entity has a column that leads back from every object that this one links to.
    func isMirrored(_ column: String, of root: StoredEntity, by other: StoredEntity) throws -> Bool {
        let counts = try other.table.possibleLinks(isOfOneEntity: false).map { back in
            try connection.integers(
                """
                SELECT 1 FROM \(name: root.table.name) a LEFT JOIN \(name: other.table.name) b \
                ON b.Z_PK = a.\(name: column) WHERE a.\(name: column) <> 0 AND b.\(name: back) IS NOT a.Z_PK \
                OR a.\(name: column) = a.Z_PK AND \(literal: root.table.name == other.table.name ? 1 : 0) LIMIT 1
                """
            ).count
        }
        return counts.contains(0)
    }

    /// How many of the primary keys each entity has, by its number.
    private func countsOfObjects(with keys: [Value]) throws -> [Int64: Int] {
        var counts: [Int64: Int] = [:]
        for root in entities where root.parent == nil && !keys.isEmpty {
            let found = try connection.values(
                """
                SELECT Z_ENT, COUNT(*) FROM \(name: root.table.name) WHERE Z_PK \(SQLiteDialect().isAmong(keys)) \
                GROUP BY 1
                """, as: [.integer, .integer])
            for row in found {
                counts[root.hasSubentities ? row[0].int64 : root.number, default: 0] += Int(row[1].int64)
            }
        }
        return counts
    }

    /// The entities whose names fit a property's best, as `ChatMessage` fits `LASTMESSAGE`. One of their words has to end the
    /// property's name, since a `customerContact` is no customer. Then the letters that match count, and few words left over.
    private static func bestNamed(among entities: [StoredEntity], for stem: String) -> [StoredEntity] {
        // Apple's own models have names such as `personBeingKeyFace` and `personForFace`.
        let subject = String(stem.prefixMatch(of: /(.{3,}?)(?:BEING|FOR).{3,}/)?.1 ?? stem[...])
        let scores = entities.map { entity in
            let found = entity.words.filter(subject.contains)
            let endsName = found.contains { subject.hasSuffix($0) }
            return (endsName ? found.joined().count : 0, found.count - entity.words.count)
        }
        guard let best = scores.max(by: <), best.0 > 0 else { return [] }
        return zip(entities, scores).filter { $1 == best }.map(\.0)
    }
}
