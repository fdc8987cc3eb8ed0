import OpenCoreDataSchema

extension LayoutChange {
    private static let rowsAtOnce: Int = 5000

    /// Runs the change of the tables, and gives the new decimal columns the digits that they cannot hold themselves.
    func keepingDigits(on connection: any SQLConnection, _ changeTables: () throws -> Void) throws {
        guard let digits = connection.decimalDigits else { return try changeTables() }
        for attribute in new.schema.properties where attribute.type == .decimal && attribute.hasCell {
            for entity in new.schema.entities[new.schema.owner(of: attribute).subtree] {
                try stageDigits(of: attribute, in: entity, to: digits, on: connection)
            }
        }
        try changeTables()
        try digits.keepOnlyDigits(inColumnsPrefixed: Self.temporaryName(for: ""))
    }

    private func stageDigits(
        of attribute: Property, in entity: Entity, to digits: any DecimalDigits, on connection: any SQLConnection
    ) throws {
        guard let former = difference.origin(of: entity) else { return }
        let origin = difference.origin(of: attribute, in: entity)
        let takesDefault = origin == nil || difference.isNewlyRequired(attribute, in: entity)
        let fallback = takesDefault ? Value(new.schema.defaultValue(of: attribute), storedAs: .decimal) ?? .null : .null
        let mayBeLong = try origin.map { try $0.type == .double || connection.hasDigits(of: $0, in: old) } ?? false
        guard mayBeLong || digits.isLong(fallback) else { return }
        let table = old.table(of: former.index)
        var last = Value.integer(0)
        while true {
            let rows = try connection.values(
                """
                SELECT Z_PK, \(origin.map { wholeCell(of: $0, row: table) } ?? .null) FROM \(table) \
                WHERE Z_PK > \(bind: last) AND \(test(that: table, isOf: [former])) \
                ORDER BY Z_PK LIMIT \(literal: Self.rowsAtOnce)
                """, as: [.integer, ValueKind(origin?.type ?? .decimal)])
            guard let final = rows.last else { return }
            last = final[0]
            let cells: [(row: Int64, value: Value)] = rows.map { row in
                (
                    row[0].truncatedInteger ?? 0,
                    row[1].converted(from: origin?.type ?? .decimal, to: .decimal) ?? fallback
                )
            }
            try digits.setDigits(of: cells, in: Self.temporaryName(for: new.qualifiedColumn(of: attribute)))
        }
    }

    /// The cell of an old attribute, with all its digits if it is a decimal.
    func wholeCell(of origin: Property, row: SQL) -> SQL {
        let cell: SQL = "\(row).\(name: old.cell(of: origin).column)"
        guard origin.type == .decimal else { return cell }
        return dialect.whole(cell, in: old.qualifiedColumn(of: origin), row: "\(row).\(.primaryKey)")
    }
}
