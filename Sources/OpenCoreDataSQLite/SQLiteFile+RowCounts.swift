import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteFile {
    /// The number of rows of each entity, without its sub-entities', for a store whose model is not at hand.
    ///
    /// Entities have the names that `Z_PRIMARYKEY` gives them. One whose table cannot be told from that is left out.
    package static func rowCounts(at url: URL, key: EncryptionKey? = nil) throws -> [String: Int] {
        try inspectStore(at: url, key: key) { try $0.rowCounts() }
    }
}

extension SQLiteConnection {
    fileprivate func rowCounts() throws -> [String: Int] {
        let catalog = try catalog()
        let children = Dictionary(grouping: catalog.entities.filter { $0.number != 0 }, by: \.parent)
        var counts: [String: Int] = [:]
        for root in children[0] ?? [] {
            let table = "Z" + root.name.uppercased()
            guard catalog.columns[table]?.contains("Z_ENT") == true else { continue }
            var family: [Int64: String] = [:]
            var pending = [root]
            while let entity = pending.popLast() {
                guard family.updateValue(entity.name, forKey: entity.number) == nil else { continue }
                counts[entity.name] = 0
                pending += children[entity.number] ?? []
            }
            let groups: SQL = "SELECT coalesce(Z_ENT, 0), count(*) FROM \(name: table) GROUP BY 1"
            for row in try values(groups, as: [.integer, .integer]) {
                guard case .integer(let number) = row[0], case .integer(let count) = row[1] else { continue }
                // A row whose number is outside the hierarchy is read as the root.
                counts[family[number] ?? root.name, default: 0] += Int(count)
            }
        }
        return counts
    }
}
