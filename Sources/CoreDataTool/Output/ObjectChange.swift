import OpenCoreDataCommandLine
import OpenCoreDataSchema
import OpenCoreDataStorage

/// How one object differs between two stores, or before and after a repair.
struct ObjectChange {
    enum Kind: String {
        case added, removed, changed
    }

    struct Difference {
        let name: String
        let old: Field
        let new: Field
        /// For a to-many, the IDs of the members that it gained and lost.
        var members: (gained: [String], lost: [String])?
    }

    let kind: Kind
    let identifier: String
    /// The ID in the old store, if it is another.
    var formerIdentifier: String?
    let differences: [Difference]
}

extension ObjectChange {
    /// An object that is added or removed, with its attributes and to-ones that are not nil.
    init(_ kind: Kind, _ row: Row, fields: FieldReader) {
        let schema = fields.store.schema
        let differences: [Difference] = schema.entities[row.key.entity].cells.compactMap {
            guard case let field = fields.field(of: $0, in: row), field != .null else { return nil }
            return Difference(name: $0.name, old: kind == .added ? .null : field, new: kind == .added ? field : .null)
        }
        self.init(kind: kind, identifier: schema.identifier(of: row.key), differences: differences)
    }

    fileprivate var json: JSON {
        let sides: [(String, JSON)?] = [
            formerIdentifier.map { ("$oldID", .string($0)) },
            kind == .added ? nil : ("old", .object(differences.map { ($0.name, $0.old.json) })),
            kind == .removed ? nil : ("new", .object(differences.map { ($0.name, $0.new.json) })),
        ]
        return .object(
            [("change", .string(kind.rawValue)), (ObjectReader.identifierKey, .string(identifier))]
                + sides.compactMap(\.self))
    }

    /// One for each changed property, or one for a whole object.
    fileprivate var records: [Listing.Record] {
        let object = Field.text(formerIdentifier.map { "\(identifier) (was \($0))" } ?? identifier)
        guard kind != .changed else {
            return differences.map { [.text(kind.rawValue), object, .text($0.name)] + $0.brief }
        }
        let values = Field.composite(differences.map { .init(name: $0.name, value: kind == .added ? $0.new : $0.old) })
        return [[.text(kind.rawValue), object, nil] + (kind == .added ? [nil, values] : [values, nil])]
    }
}

extension ObjectChange.Difference {
    /// The old and the new value, each starting near where they differ, since a table cuts them.
    fileprivate var brief: [Field] {
        if let (gained, lost) = members {
            let edits = gained.map { "+\($0)" } + lost.map { "-\($0)" }
            return [old, .text("\(new.summary): \(edits.isEmpty ? "reordered" : edits.joined(separator: " "))")]
        }
        let texts = [old.summary, new.summary]
        let shared = zip(texts[0], texts[1]).prefix(while: ==).count
        guard shared > 30, old.problems.isEmpty, new.problems.isEmpty else { return [old, new] }
        return texts.map { .text("…" + $0.dropFirst(shared - 10)) }
    }
}

/// The ways to print changes.
enum ChangeFormat: String, CaseIterable {
    case table, jsonl

    /// A table decodes values, and does not read external files only to count their bytes.
    func fields(of store: any Store, decodes: Bool = false) -> FieldReader {
        FieldReader(store: store, decodes: decodes || self == .table, readsFiles: self == .jsonl)
    }

    /// Prints nothing if there is no change.
    ///
    /// - Parameter forEachChange: May be called twice.
    func write(
        to output: Output, log: UnreadableLog,
        _ forEachChange: @escaping (_ body: (ObjectChange) throws -> Void) throws -> Void
    ) throws {
        guard self == .table else {
            return try forEachChange { change in
                try log.check(change.differences.flatMap { [$0.old, $0.new] })
                try output.write(line: change.json.compact)
            }
        }
        let columns: [Table.Column] = [
            .init(title: "Change", kind: .identifier), .init(title: "Object", kind: .identifier),
            .init(title: "Property"),
            .init(title: "Old", kind: .value), .init(title: "New", kind: .value),
        ]
        var listing = Listing(columns: columns) { body in try forEachChange { try $0.records.forEach(body) } }
        listing.needsRecords = true
        try listing.write(as: .table, to: output, log: log)
    }
}

/// How many objects were added, removed and changed.
struct ChangeCounts: CustomStringConvertible {
    private var counts: [ObjectChange.Kind: Int] = [:]

    var isEmpty: Bool { counts.isEmpty }

    /// Such as `2 objects removed, 1 changed`.
    var description: String {
        [.added, .removed, .changed].compactMap { kind in counts[kind].map { ($0, kind) } }.enumerated()
            .map { "\($0 == 0 ? $1.0.counting("object") : String($1.0)) \($1.1.rawValue)" }.joined(separator: ", ")
    }

    mutating func add(_ change: ObjectChange) { counts[change.kind, default: 0] += 1 }
}
