import Foundation
import OpenCoreDataSchema

/// How the changes of one entity are packed into `ZCOLUMNS` and the tombstone columns. Both orders are stored data.
struct ChangeFormat {
    /// The attribute of each tombstone column.
    let preserved: [Property]
    /// The property of each bit, from the high bit of the first byte.
    let bits: [Property]
    /// Apple's bitmaps end with a bit for each order column.
    private let orderColumnCount: Int

    /// To-ones come first, then their entity columns, attributes and to-manys. Each group starts with the properties of
    /// the root entity and goes down the hierarchy.
    init(of entity: Entity, in layout: Layout) {
        let lineage = sequence(first: entity) { $0.parent.map { layout.schema.entities[$0] } }.reversed()
        let properties = lineage.flatMap { member in
            layout.order.cells(declaredBy: member)
                + layout.order.sortedByKeyPath(member.ownProperties.filter(\.isRelationship))
        }
        self.init(of: entity, in: layout, listing: properties)
    }

    /// Format 1 sorted each group by key path, whichever entity declares a property.
    init(inFormat1Of entity: Entity, in layout: Layout) {
        self.init(of: entity, in: layout, listing: layout.order.sortedByKeyPath(entity.properties))
    }

    private init(of entity: Entity, in layout: Layout, listing properties: [Property]) {
        let stored = properties.filter(\.isStored)
        let toOnes = stored.filter { $0.kind == .toOne }
        bits =
            toOnes + toOnes.filter { layout.cell(of: $0).entityColumn != nil }
            + stored.filter { $0.kind == .attribute && $0.hasCell } + stored.filter { $0.kind == .toMany }
        orderColumnCount = toOnes.count { layout.cell(of: $0).orderColumn != nil }
        preserved = layout.order.preservedCells(of: entity)
    }

    func bitmap(of properties: [Property]) -> Data {
        var bytes = Data(count: (bits.count + orderColumnCount + 7) / 8)
        for (bit, property) in bits.enumerated() where properties.contains(property) {
            bytes[bit / 8] |= 0x80 >> (bit % 8)
        }
        return bytes
    }

    /// A to-one can come twice.
    func properties(in bitmap: Data) -> [Property] {
        let bytes = [UInt8](bitmap)
        return bits.indices.filter { $0 / 8 < bytes.count && bytes[$0 / 8] & (0x80 >> ($0 % 8)) != 0 }.map { bits[$0] }
    }
}

/// The formats of a layout's entities, each made on first use.
struct ChangeFormats {
    private let make: (Int) -> ChangeFormat
    private var made: [Int: ChangeFormat] = [:]

    init(_ layout: Layout) { make = { ChangeFormat(of: layout.schema.entities[$0], in: layout) } }

    init(inFormat1 layout: Layout) { make = { ChangeFormat(inFormat1Of: layout.schema.entities[$0], in: layout) } }

    mutating func format(of entity: Int) -> ChangeFormat {
        if let format = made[entity] { return format }
        let format = make(entity)
        made[entity] = format
        return format
    }
}

extension SQLConnection {
    /// Replaces the bitmap of each recorded change that passes the test.
    func rewriteChangeBitmaps(where test: SQL, _ rewrite: (Data) -> Data) throws {
        let table = HistoryTables.Table.change.sql
        var rewritten: [Data: Data] = [:]
        try forEachChange(where: test, reading: "ZCOLUMNS", as: .bytes) { key, value in
            guard case .bytes(let bitmap) = value else { return }
            let new = rewritten[bitmap] ?? rewrite(bitmap)
            rewritten[bitmap] = new
            try execute("UPDATE \(table) SET ZCOLUMNS = \(bind: .bytes(new)) WHERE Z_PK = \(bind: key)")
        }
    }

    /// Gives the key and the value of each recorded change that has one in this column. `body` may write.
    func forEachChange(where test: SQL, reading column: SQL, as kind: ValueKind, _ body: (Value, Value) throws -> Void)
        throws
    {
        let (table, changesAtOnce) = (HistoryTables.Table.change.sql, 5000)
        var last = Value.integer(0)
        while true {
            let rows = try values(
                """
                SELECT Z_PK, \(column) FROM \(table) WHERE Z_PK > \(bind: last) AND \(test) AND \(column) IS NOT NULL \
                ORDER BY Z_PK LIMIT \(literal: changesAtOnce)
                """, as: [.integer, kind])
            guard let final = rows.last else { return }
            last = final[0]
            for row in rows { try body(row[0], row[1]) }
        }
    }
}
