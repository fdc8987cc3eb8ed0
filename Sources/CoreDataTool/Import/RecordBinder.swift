import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Finds the entity of each record, and the property of each of its cells.
struct RecordBinder {
    private enum Column {
        case skipped
        case property(ColumnPath)
        /// It belongs to another entity of the hierarchy, so here it must be empty.
        case foreign
    }

    private static let entityKey: String = "$entity"

    private let schema: Schema
    private let entity: Entity?
    private let ignored: Set<String>
    /// By entity. Records mostly have the names of the one before.
    private var known: [Int: (names: [String], columns: [Column])] = [:]
    /// The columns that any entity of a hierarchy can have, by the index of its root entity.
    private var families: [Int: [ColumnPath]] = [:]

    /// - Parameter entity: What every record is, or is a sub-entity of.
    init(schema: Schema, entity: Entity?, ignored: [String]) {
        self.schema = schema
        self.entity = entity ?? (schema.entities.count == 1 ? schema.entities[0] : nil)
        self.ignored = Set(ignored.map(ColumnPath.simplified))
    }

    /// What a header may hold, as `ColumnPath.simplified` gives it.
    var columnNames: Set<String> {
        let names = (entity.map { [$0] } ?? schema.roots).flatMap(paths(under:)).map(\.name)
        return Set((names + [ObjectReader.identifierKey, Self.entityKey]).map(ColumnPath.simplified))
    }

    mutating func item(for record: Record, ordinal: Int) throws -> ImportItem {
        let identifier = try label(ObjectReader.identifierKey, in: record)
        let entity = try entity(of: record, identifier: identifier)
        var (attributes, links) = ([ImportItem.Entry](), [ImportItem.Entry]())
        attributes.reserveCapacity(record.cells.count)
        for (column, cell) in zip(try columns(of: record, in: entity), record.cells) {
            switch column {
            case .property(let path) where path.property.kind == .attribute:
                attributes.append(.init(path: path, cell: cell))
            case .property(let path) where path.property.kind == .toOne || !cell.value.isNull:
                links.append(.init(path: path, cell: cell))
            case .foreign where !cell.value.isNull:
                throw InputProblem(
                    "This object is of the entity \(entity.name), which has no such property. "
                        + "Name its sub-entity under \(Self.entityKey).", in: cell)
            default: break
            }
        }
        return ImportItem(
            ordinal: ordinal, entity: entity, offset: record.span.lowerBound, identifier: identifier,
            attributes: attributes, links: links)
    }

    private func label(_ key: String, in record: Record) throws -> (text: String, cell: Record.Cell)? {
        func isKey(_ name: String) -> Bool {
            name.utf8.first == UInt8(ascii: "$") && name.utf8.count == key.utf8.count && name.lowercased() == key
        }
        guard let cell = record.cells.first(where: { isKey($0.name) }), !ignored.contains(key), !cell.value.isNull
        else { return nil }
        guard let text = cell.value.label else { throw InputProblem("\(cell.value.shown) is not a name.", in: cell) }
        return (text, cell)
    }

    private func entity(of record: Record, identifier: (text: String, cell: Record.Cell)?) throws -> Entity {
        var named = try label(Self.entityKey, in: record)
        if named == nil, let (text, cell) = identifier, let slash = text.utf8.lastIndex(of: UInt8(ascii: "/")) {
            let prefix = String(text[..<slash])
            if entity == nil || schema.entity(named: prefix) != nil { named = (prefix, cell) }
        }
        guard let (name, cell) = named else {
            if let entity { return entity }
            throw InputProblem(
                "Nothing says which entity this is. Pass --entity, or give it an $id such as "
                    + "\(schema.entities.first?.name ?? "Entity")/p1.", at: record.span.lowerBound)
        }
        guard let found = schema.entity(named: name) else {
            let hint = Suggestion.sentence(for: name, among: schema.entities.map(\.name))
            throw InputProblem("The model has no entity named \(name.quoted).\(hint)", in: cell)
        }
        if let entity, !entity.subtree.contains(found.index) {
            throw InputProblem("\(found.name) is not \(entity.name) or one of its sub-entities.", in: cell)
        }
        return found
    }

    private mutating func columns(of record: Record, in entity: Entity) throws -> [Column] {
        if let last = known[entity.index], last.names.elementsEqual(record.cells, by: { $0 == $1.name }) {
            return last.columns
        }
        var taken: Set<Property> = []
        let columns = try record.cells.map { cell in
            let column = try column(for: cell, in: entity)
            guard case .property(let path) = column else { return column }
            let filled = path.property.isComposite ? path.property.cells : [path.property]
            guard taken.isDisjoint(with: filled) else {
                throw InputProblem("\(path.property.name) is given twice. Leave one out.", in: cell)
            }
            taken.formUnion(filled)
            return column
        }
        known[entity.index] = (record.cells.map(\.name), columns)
        return columns
    }

    private mutating func column(for cell: Record.Cell, in entity: Entity) throws -> Column {
        let simple = ColumnPath.simplified(cell.name)
        if ignored.contains(simple) || simple == ObjectReader.identifierKey || simple == Self.entityKey {
            return .skipped
        }
        let family = families[entity.root] ?? paths(under: schema.root(of: entity))
        families[entity.root] = family
        let own = family.filter { schema.owner(of: $0.property).subtree.contains(entity.index) }
        if let path = ColumnPath.named(cell.name, among: own) { return .property(path) }
        if ColumnPath.named(cell.name, among: family) != nil { return .foreign }
        let message = ColumnPath.unknownMessage(cell.name, in: entity, among: own)
        throw InputProblem("\(message) To leave it out, pass --ignore \(cell.name.quoted).", in: cell)
    }

    private func paths(under entity: Entity) -> [ColumnPath] {
        schema.entities[entity.subtree].flatMap { member in
            ColumnPath.all(of: member, in: schema).filter { member === entity || $0.property.owner == member.index }
        }
    }
}
