import Foundation
import OpenCoreDataSchema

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
}
