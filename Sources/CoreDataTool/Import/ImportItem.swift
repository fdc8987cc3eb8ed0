import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A record whose entity and properties are known.
struct ImportItem {
    struct Entry {
        let path: ColumnPath
        let cell: Record.Cell
    }

    /// Its place among the file's records.
    let ordinal: Int
    let entity: Entity
    let offset: Int
    /// The cell under `$id`, unless it is empty.
    let identifier: (text: String, cell: Record.Cell)?
    let attributes: [Entry]
    /// A to-many whose cell is empty says nothing, and is left out.
    let links: [Entry]

    /// Whether it states every stored property of its entity, as a record of an export does.
    var isWhole: Bool { attributes.count + links.count >= entity.topLevelProperties.count(where: \.isStored) }

    /// A problem at the cell for one of the properties, or at the start of the record if it has none.
    func problem(_ message: String, with properties: [Property] = []) -> InputProblem {
        let entry = (attributes + links).first { entry in
            properties.contains { $0 == entry.path.property || entry.path.property.cells.contains($0) }
        }
        return entry.map { InputProblem(message, in: $0.cell) } ?? InputProblem(message, at: offset)
    }
}
