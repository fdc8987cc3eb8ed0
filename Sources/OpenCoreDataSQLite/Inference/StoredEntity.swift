import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// An entity as `Z_PRIMARYKEY` lists it, with the table that holds its objects.
struct StoredEntity {
    let number: Int64
    let name: String
    /// Nil for a root.
    let parent: String?
    let table: StoredTable
    let hasSubentities: Bool
    /// Those of the name in upper case, without short ones such as a prefix.
    let words: [String]

    private init(number: Int64, name: String, parent: String?, table: StoredTable, hasSubentities: Bool) {
        (self.number, self.name, self.parent, self.table, self.hasSubentities) = (
            number, name, parent, table, hasSubentities
        )
        words = name.matches(of: /[A-Z]?[a-z]{2,}/).map { $0.output.uppercased() }.filter { $0.count > 2 }
    }

    /// Each table's root entity, followed by its descendants.
    ///
    /// - Parameter knownNames: The entities in the store's metadata. `Z_PRIMARYKEY` may keep a name from before a renaming.
    static func all(in tables: [StoredTable], knownNames: [String], on connection: SQLiteConnection) throws
        -> [StoredEntity]
    {
        let records = try connection.catalog().entities.filter {
            (1...Int64(ObjectKey.entityLimit)).contains($0.number)
        }
        let outdated = records.filter { $0.number <= knownNames.count && !knownNames.contains($0.name) }
        let unlisted = Set(knownNames).subtracting(records.map(\.name))
        func currentName(_ name: String) -> String {
            outdated.map(\.name) == [name] && unlisted.count == 1 ? unlisted.first ?? name : name
        }
        let children = Dictionary(grouping: records, by: \.parent)
        var (entities, names) = ([StoredEntity](), NamePool())
        var seen: Set<Int64> = []
        for table in tables.filter(\.holdsObjects) {
            let stem = String(table.name.dropFirst())
            let named = children[0]?.first { $0.name.uppercased() == stem }
            let used = try connection.integers("SELECT MIN(Z_ENT) FROM \(name: table.name)").first
            var renamed = records.first { $0.number == used }
            while let parent = records.first(where: { $0.number == renamed?.parent && $0.number < renamed?.number ?? 0 }
            ) {
                renamed = parent
            }
            let name = named?.name ?? knownNames.first { $0.uppercased() == stem } ?? stem.capitalized
            // A table without a record has only objects of its root, whatever their numbers are.
            let spare = Int64(ObjectKey.entityLimit + entities.count + 1)
            let number = (named ?? renamed).flatMap { seen.contains($0.number) ? nil : $0.number } ?? spare
            var pending: [(number: Int64, name: String, parent: String?)] = [(number, name, nil)]
            while let (number, name, parent) = pending.popLast() {
                guard seen.insert(number).inserted else { continue }
                let (name, below) = (names.claim(name.isEmpty ? "Entity" : name), children[number] ?? [])
                entities.append(
                    StoredEntity(
                        number: number, name: name, parent: parent, table: table, hasSubentities: !below.isEmpty))
                pending += below.map { ($0.number, currentName($0.name), name) }
            }
        }
        return entities
    }
}
