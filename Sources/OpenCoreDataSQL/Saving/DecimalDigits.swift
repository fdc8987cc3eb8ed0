import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Where a database whose columns round decimals keeps the digits of those that are too long.
///
/// A column is named by `Layout.qualifiedColumn(of:)`. Statements read the digits through `SQLDialect.whole`.
package protocol DecimalDigits {
    /// Whether reading the column alone gives this number back.
    func fitsColumn(_ decimal: Decimal) -> Bool
    func hasDigits(in column: String) throws -> Bool
    /// Keeps the digits of each value that does not fit, and forgets those of the other rows that are listed.
    func setDigits(of cells: [(row: Int64, value: Value)], in column: String) throws
    /// Forgets all digits but those of the columns whose names have this prefix, and takes the prefix off.
    func keepOnlyDigits(inColumnsPrefixed prefix: String) throws
}

extension DecimalDigits {
    /// Whether this is a decimal that its column alone would round.
    package func isLong(_ value: Value) -> Bool {
        guard case .decimal(let decimal) = value else { return false }
        return !fitsColumn(decimal)
    }
}

extension Layout {
    func qualifiedColumn(of property: Property) -> String {
        "\(tableNames[property.owner]).\(cell(of: property).column)"
    }
}

extension SQLConnection {
    /// Whether some stored value of the property has more digits than its column holds.
    func hasDigits(of property: Property, in layout: Layout) throws -> Bool {
        try property.type == .decimal && property.hasCell
            && decimalDigits?.hasDigits(in: layout.qualifiedColumn(of: property)) == true
    }
}

extension ChangeWriter {
    /// Updates the stored digits. Call it after these properties' cells were written in existing rows.
    func writeDigits(of properties: [Property], in rows: [Row]) throws {
        for attribute in properties where attribute.type == .decimal {
            try connection.decimalDigits?.setDigits(
                of: rows.map { ($0.key.number, $0[attribute.slot]) }, in: layout.qualifiedColumn(of: attribute))
        }
    }

    /// New rows have no digits to forget, so short decimals cost no statement.
    func insertDigits(of rows: [Row], in entity: Entity, keys: KeyAssignment) throws {
        guard let digits = connection.decimalDigits else { return }
        for attribute in entity.cells where attribute.type == .decimal && !attribute.isDerived {
            let long = rows.filter { digits.isLong($0[attribute.slot]) }
            guard !long.isEmpty else { continue }
            try digits.setDigits(
                of: long.map { (keys[$0.key].number, $0[attribute.slot]) }, in: layout.qualifiedColumn(of: attribute))
        }
    }

    func deleteDigits(of properties: [Property], in keys: some Sequence<ObjectKey>) throws {
        for attribute in properties where attribute.type == .decimal {
            try connection.decimalDigits?.setDigits(
                of: keys.map { ($0.number, .null) }, in: layout.qualifiedColumn(of: attribute))
        }
    }
}
