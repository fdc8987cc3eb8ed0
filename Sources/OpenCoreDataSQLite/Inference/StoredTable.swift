import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// One of a store's tables, as SQLite describes it. Names are in upper case.
struct StoredTable {
    private static let fixedColumns: [String] = ["Z_PK", "Z_ENT", "Z_OPT"]

    let name: String
    /// In the order of the declaration.
    let columns: [(name: String, type: String)]
    /// The columns with an index of the kind that Core Data gives every to-one, and an old model's indexed attributes.
    let plainlyIndexed: Set<String>

    init(_ name: String, on connection: SQLiteConnection) throws {
        self.name = name.uppercased()
        columns = try connection.values("PRAGMA table_info(\(name: name))", as: [.integer, .text, .text]).map {
            ($0[1].string.uppercased(), $0[2].string.uppercased())
        }
        // A migration leaves indexes under outdated names, so ask each for its column.
        let indexes = try connection.names(
            where: "type = 'index' AND tbl_name = \(bind: .text(name)) AND name GLOB 'Z[^_]*_INDEX'")
        plainlyIndexed = Set(
            try indexes.map {
                try connection.values("PRAGMA index_info(\(name: $0))", as: [.integer, .integer, .text])
            }
            .filter { $0.count == 1 }.map { $0[0][2].string.uppercased() })
    }

    var holdsObjects: Bool { !name.hasPrefix("Z_") && Self.fixedColumns.allSatisfy(has) }

    /// The columns of properties, without those that only accompany a link.
    var valueColumns: [(name: String, type: String)] {
        let cells = columns.map { cell(of: $0.name) }
        let companions = Set(Self.fixedColumns + cells.compactMap(\.entityColumn) + cells.compactMap(\.orderColumn))
        return columns.filter { !companions.contains($0.name) }
    }

    /// The columns that could be to-ones, as far as the declaration tells.
    ///
    /// - Parameter isOfOneEntity: Such a table starts with all its whole numbers, and has the to-ones after them.
    func possibleLinks(isOfOneEntity: Bool) -> [String] {
        let leading = valueColumns.prefix { $0.type == "INTEGER" }
        let lastAttribute = leading.lastIndex { !plainlyIndexed.contains($0.name) && !isMarkedAsLink($0.name) }
        return valueColumns.dropFirst(isOfOneEntity ? lastAttribute ?? 0 : 0)
            .filter { $0.type == "INTEGER" && (plainlyIndexed.contains($0.name) || isMarkedAsLink($0.name)) }
            .map(\.name)
    }

    /// A column with its companions. `ZOWNER` may have `Z3_OWNER` for the entity, and `Z_FOK_OWNER` for an order.
    func cell(of column: String) -> Layout.Cell {
        let stem = column.dropFirst()
        let entityColumn = columns.lazy.map(\.name).first {
            $0.hasSuffix(stem) && NumberedName($0.dropFirst())?.name == "_\(stem)"
        }
        return Layout.Cell(
            column: column, entityColumn: entityColumn, orderColumn: has("Z_FOK_\(stem)") ? "Z_FOK_\(stem)" : nil)
    }

    func has(_ column: String) -> Bool { columns.contains { $0.name == column } }

    private func isMarkedAsLink(_ column: String) -> Bool {
        let cell = cell(of: column)
        return cell.entityColumn != nil || cell.orderColumn != nil || NumberedName(column.dropFirst()) != nil
    }
}

/// A part of a column's name such as `12BOOKS`: an entity's number, and then a property.
struct NumberedName {
    let number: Int64
    let name: String

    init?(_ text: Substring) {
        let digits = text.prefix(while: \.isNumber)
        guard let number = Int64(digits), digits.endIndex < text.endIndex else { return nil }
        (self.number, name) = (number, String(text[digits.endIndex...]))
    }
}
