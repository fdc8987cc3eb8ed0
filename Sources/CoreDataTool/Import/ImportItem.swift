import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A record whose entity and properties are known.
struct ImportItem {
    typealias Entry = (path: ColumnPath, cell: Record.Cell)

    /// Its place among the file's records.
    let ordinal: Int
    let entity: Entity
    let offset: Int
    /// The cell under `$id`, unless it is empty.
    let identifier: (text: String, cell: Record.Cell)?
    let attributes: [Entry]
    /// A to-many whose cell is empty says nothing, and is left out.
    let links: [Entry]

    /// A problem at the cell for one of the properties, or at the start of the record if it has none.
    func problem(_ message: String, with properties: [Property] = []) -> InputProblem {
        let entry = (attributes + links).first { entry in
            properties.contains { $0 == entry.path.property || entry.path.property.cells.contains($0) }
        }
        return entry.map { InputProblem(message, in: $0.cell) } ?? InputProblem(message, at: offset)
    }
}

extension Schema {
    /// The key that an ID such as `Book/p12` stands for.
    func key(fromIdentifier text: String) -> ObjectKey? {
        let bytes = text.utf8
        guard let slash = bytes.lastIndex(of: UInt8(ascii: "/")), case let rest = bytes[slash...].dropFirst(),
            rest.first == UInt8(ascii: "p"), rest.dropFirst().allSatisfy(\.isDigit),
            let number = Int64(Substring(rest.dropFirst())), (1...ObjectKey.numberLimit).contains(number),
            let entity = entity(named: String(Substring(bytes[..<slash])))
        else { return nil }
        return ObjectKey(entity: entity.index, number: number)
    }
}
