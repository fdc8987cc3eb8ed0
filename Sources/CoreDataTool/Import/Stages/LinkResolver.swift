import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds the objects that a cell links to: by an attribute, by an ID in the file, or else by an ID in the store.
struct LinkResolver {
    private let run: ImportRun
    /// By destination, then by attribute.
    private var indexes: [Int: [Property: AttributeIndex]] = [:]

    init(_ run: ImportRun) { self.run = run }

    /// For a to-one, one object or none.
    mutating func targets(of entry: ImportItem.Entry) throws -> [ObjectKey] {
        try entry.cell.locating {
            let keys = try entry.cell.value.references(for: entry.path.property).map { try target($0, of: entry.path) }
            guard keys.count < 2 || Set(keys).count == keys.count else { throw BadValue("An object is listed twice.") }
            return keys
        }
    }

    private mutating func target(_ reference: JSON, of path: ColumnPath) throws -> ObjectKey {
        let destination = run.schema.destination(of: path.property)
        if let attribute = path.attribute {
            if indexes[destination.index]?[attribute] == nil {
                indexes[destination.index, default: [:]][attribute] = try AttributeIndex(
                    entity: destination, attributes: [attribute], reader: run.reader)
            }
            let value = try run.survey.parser.value(reference, for: attribute)
            if !value.isNull, let key = try indexes[destination.index]?[attribute]?.key(for: [value]) { return key }
            let hint = path.property.kind == .toMany ? #" Write several as ["a","b"]."# : ""
            throw BadValue("No \(destination.name) has the \(attribute.name) \(reference.shown).\(hint)")
        }
        guard let text = reference.label, let key = try object(withIdentifier: text, for: destination) else {
            let example = destination.cells.first { $0.canIdentify && $0.type == .string }?.name ?? "ATTRIBUTE"
            throw BadValue(
                "No \(destination.name) in the file or the store has the ID \(reference.shown). Link by an attribute, "
                    + "as in \(path.name).\(example), or pass --ignore \(path.name).")
        }
        guard destination.subtree.contains(key.entity) else {
            throw BadValue("\(reference.shown) is not of the entity \(destination.name).")
        }
        return key
    }

    private func object(withIdentifier text: String, for entity: Entity) throws -> ObjectKey? {
        if let ordinal = run.survey.ordinal(of: text, for: entity) { return run.keys[ordinal] }
        // An object that has only now got this key is not the one that was meant.
        guard let key = run.survey.key(spelt: text, for: entity), !run.added.contains(run.schema.identity(of: key))
        else { return nil }
        return try run.reader.rows(for: [key]).first?.key
    }
}
