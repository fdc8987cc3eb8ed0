import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Rewrites the recorded changes of a store in the terms of its new model, so that old tokens stay good.
struct HistoryChanger {
    let change: LayoutChange
    let connection: any SQLConnection

    private var table: SQL { HistoryTables.Table.change.sql }

    func run(_ tables: HistoryTables) throws {
        let (old, new, difference) = (change.old, change.new, change.difference)
        try connection.upgradeHistory(of: old)
        for statement in HistoryTables.additions(to: tables, for: new.schema, in: change.dialect) {
            try connection.execute(statement)
        }
        let tombstones = try connection.historyTables()?.tombstoneColumns ?? []
        var renumbering: [SQL] = []
        for entity in old.schema.entities {
            let isOfEntity: SQL = "ZENTITY = \(literal: old.numbers[entity.index])"
            guard let successor = difference.successor(of: entity) else {
                try connection.execute("DELETE FROM \(table) WHERE \(isOfEntity)")
                continue
            }
            let formats = (old: ChangeFormat(of: entity, in: old), new: ChangeFormat(of: successor, in: new))
            if formats.old.bits.map({ difference.successor(of: $0, in: entity) }) != formats.new.bits {
                try connection.rewriteChangeBitmaps(where: isOfEntity) { bitmap in
                    let properties = formats.old.properties(in: bitmap)
                    return formats.new.bitmap(of: properties.compactMap { difference.successor(of: $0, in: entity) })
                }
            }
            for (attribute, column) in zip(formats.old.preserved, tombstones) {
                guard let type = difference.successor(of: attribute, in: entity)?.type,
                    !type.keepsValues(of: attribute.type)
                else { continue }
                try convertTombstones(in: column, where: isOfEntity, from: attribute.type, to: type)
            }
            let places = formats.new.preserved.map { attribute in
                difference.origin(of: attribute, in: successor).flatMap(formats.old.preserved.firstIndex)
            }
            if places != Array(formats.old.preserved.indices), !tombstones.isEmpty {
                let assignments: [SQL] = tombstones.enumerated().map { place, column in
                    let source = place < places.count ? places[place] : nil
                    return "\(column) = \(source.flatMap { tombstones.dropFirst($0).first } ?? .null)"
                }
                try connection.execute("UPDATE \(table) SET \(assignments) WHERE \(isOfEntity)")
            }
            if !change.keepNumbers([entity]) {
                renumbering.append("WHEN \(isOfEntity) THEN \(literal: new.numbers[successor.index])")
            }
        }
        guard !renumbering.isEmpty else { return }
        try connection.execute("UPDATE \(table) SET ZENTITY = CASE \(renumbering.joined(by: " ")) ELSE ZENTITY END")
    }

    /// A number that does not fit its new type is left out. Failing would not help, since nobody can edit a tombstone.
    private func convertTombstones(in column: SQL, where test: SQL, from old: AttributeType, to new: AttributeType)
        throws
    {
        try connection.forEachChange(where: test, reading: column, as: ValueKind(old)) { key, number in
            var value = number.converted(from: old, to: new) ?? .null
            if connection.decimalDigits?.isLong(value) == true { value = change.dialect.exactForm(of: value) }
            var row = Row(key: ObjectKey(entity: 0, number: 0), cellCount: 2)
            (row[0], row[1]) = (value, key)
            // As when it is recorded, the statement takes the type of its parameter from the column.
            let update: SQL = "UPDATE \(table) SET \(column) = ? WHERE Z_PK = ?"
            try connection.execute(
                RowStatement(
                    text: update.text, parameters: [.cell(slot: 0), .cell(slot: 1)], rowCount: 1, entityNumbers: []),
                rows: [row][...], keys: KeyAssignment())
        }
    }
}
