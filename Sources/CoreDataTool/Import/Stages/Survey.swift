import OpenCoreDataSchema

/// What a first reading tells of a file, before the store is locked: its IDs, and how it writes dates and numbers.
struct Survey {
    private struct Label: Hashable {
        let root: Int
        let text: String
    }

    private let schema: Schema
    private(set) var parser: ValueParser
    private(set) var hasLinks: Bool = false
    /// The largest primary key among the IDs of each hierarchy.
    private(set) var largestNumbers: [Int: Int64] = [:]
    /// The ordinals of the records with IDs such as `Book/p12`, and of those with any other.
    private var numbered: [ObjectKey: Int] = [:]
    private var labelled: [Label: Int] = [:]

    init(_ file: ImportFile, parser: ValueParser) throws {
        (schema, self.parser) = (parser.store.schema, parser)
        try file.forEachPage("Reading") { page in
            for item in page {
                for entry in item.attributes { self.parser.learn(from: entry.cell.value, for: entry.path.property) }
                hasLinks = hasLinks || !item.links.isEmpty
                guard let (text, cell) = item.identifier, !add(text, of: item) else { continue }
                try file.note(InputProblem("An earlier object has the ID \(text.quoted) too.", in: cell))
            }
        }
    }

    /// The key that an ID spells, if it is of the entity's hierarchy.
    func key(spelt text: String, for entity: Entity) -> ObjectKey? {
        schema.key(fromIdentifier: text).flatMap { schema.entities[$0.entity].root == entity.root ? $0 : nil }
    }

    /// The record of the entity's hierarchy that has this ID.
    func ordinal(of text: String, for entity: Entity) -> Int? {
        guard let key = key(spelt: text, for: entity) else { return labelled[Label(root: entity.root, text: text)] }
        return numbered[schema.identity(of: key)]
    }

    /// Returns whether the ID is new.
    private mutating func add(_ text: String, of item: ImportItem) -> Bool {
        let root = item.entity.root
        guard let key = key(spelt: text, for: item.entity) else {
            return labelled.updateValue(item.ordinal, forKey: Label(root: root, text: text)) == nil
        }
        largestNumbers[root] = max(largestNumbers[root] ?? 0, key.number)
        return numbered.updateValue(item.ordinal, forKey: schema.identity(of: key)) == nil
    }
}
