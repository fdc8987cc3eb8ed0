import Foundation
import OpenCoreDataSchema

/// How the changes of one entity are packed into `ZCOLUMNS` and the tombstone columns. Both orders are stored data.
struct ChangeFormat {
    /// The attribute of each tombstone column.
    let preserved: [Property]
    /// The property of each bit, from the high bit of the first byte.
    let bits: [Property]

    /// To-ones come first, then their entity columns, attributes and to-manys, each by name.
    init(of entity: Entity, in layout: Layout) {
        let stored = entity.storedPropertiesByName
        let toOnes = stored.filter { $0.kind == .toOne }
        bits =
            toOnes + toOnes.filter { layout.cell(of: $0).entityColumn != nil }
            + stored.filter { $0.kind == .attribute && $0.hasCell } + stored.filter { $0.kind == .toMany }
        preserved = entity.preservedAttributes
    }

    func bitmap(of properties: [Property]) -> Data {
        var bytes = Data(count: (bits.count + 7) / 8)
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
    private let layout: Layout
    private var made: [Int: ChangeFormat] = [:]

    init(_ layout: Layout) { self.layout = layout }

    mutating func format(of entity: Int) -> ChangeFormat {
        if let format = made[entity] { return format }
        let format = ChangeFormat(of: layout.schema.entities[entity], in: layout)
        made[entity] = format
        return format
    }
}

extension Entity {
    /// A composite is preserved as its leaves.
    var preservedAttributes: [Property] {
        let cells = Set(properties.filter { $0.attribute?.isPreservedOnDeletion == true }.flatMap(\.cells))
        return storedPropertiesByName.filter(cells.contains)
    }

    fileprivate var storedPropertiesByName: [Property] {
        properties.filter(\.isStored).sorted { $0.name.utf8.lexicographicallyPrecedes($1.name.utf8) }
    }
}
