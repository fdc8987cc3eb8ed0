import OpenCoreDataFoundation
import OpenCoreDataSchema

/// What a column of a table, or a key of a JSON object, stands for: `title`, `place.town`, `owner` or `owner.email`.
struct ColumnPath {
    let property: Property
    /// For a relationship: the attribute by which it names its destinations, or nil for their IDs.
    var attribute: Property?

    var name: String { attribute.map { "\(property.name).\($0.name)" } ?? property.name }

    /// Every path from an entity.
    static func all(of entity: Entity, in schema: Schema) -> [ColumnPath] {
        entity.properties.filter(\.isStored).flatMap { property in
            let cells = property.isRelationship ? schema.destination(of: property).cells : []
            return [ColumnPath(property: property)]
                + cells.filter(\.canIdentify).map { ColumnPath(property: property, attribute: $0) }
        }
    }

    /// The path of exactly this name, or else the only one that differs just in case, spaces and punctuation.
    static func named(_ name: String, among paths: [ColumnPath]) -> ColumnPath? {
        if let exact = paths.first(where: { $0.name == name }) { return exact }
        let wanted = simplified(name)
        let alike = paths.filter { simplified($0.name) == wanted }
        return Set(alike.map(\.name)).count == 1 ? alike.first : nil
    }

    static func simplified(_ name: String) -> String {
        name.lowercased().filter { !$0.isWhitespace && !"_-.".contains($0) }
    }

    static func unknownMessage(_ name: String, in entity: Entity, among paths: [ColumnPath]) -> String {
        "\(entity.name) has no stored property \(name.quoted).\(Suggestion.sentence(for: name, among: paths.map(\.name)))"
    }
}

extension Entity {
    /// Also finds a property of an inferred model, whose names are in lower case.
    func property(alike name: String) -> Property? { property(named: name) ?? property(named: name.lowercased()) }
}

extension Schema {
    /// - Throws: An error for a name of `--key` that no entity has as such an attribute.
    func requireKeyAttributes(_ keys: [String]) throws {
        let names = Set(properties.filter { $0.canIdentify && !$0.isDerived }.map(\.name))
        for key in keys where !names.contains(key) && !names.contains(key.lowercased()) {
            let hint = Suggestion.sentence(for: key, among: names)
            throw ErrorCode.general.error("--key takes a stored attribute, and \(key.quoted) is none.\(hint)")
        }
    }
}

extension Property {
    /// Whether objects can be looked up by it.
    var canIdentify: Bool { kind == .attribute && hasCell && !isExternal }
}
