import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteFile {
    /// Works a model out from the tables of a store that has none. `SQLiteOptions.inferredLayout` takes the result.
    package static func inferLayout(at url: URL, key: EncryptionKey?) throws -> Layout {
        try inspectStore(at: url, options: SQLiteOptions(forInspectingWith: key)) { connection in
            var inference = try ModelInference(on: connection)
            return try inference.layout()
        }
    }
}

/// Reads entities, attributes and relationships from the names and types of a store's columns.
///
/// A table does not say which sub-entity declares a column, so its root entity gets them all. It has names only in
/// upper case, so properties get theirs in lower case.
private struct ModelInference {
    private let connection: SQLiteConnection
    private let tables: [StoredTable]
    private let entities: [StoredEntity]
    /// By entity.
    private var properties: [String: [PropertyDefinition]] = [:]
    /// By table, since sub-entities inherit their names.
    private var names: [String: NamePool] = [:]
    /// By `Entity.property`.
    private var cells: [String: Layout.Cell] = [:]
    private var memberships: [String: Layout.Membership] = [:]

    init(on connection: SQLiteConnection) throws {
        self.connection = connection
        tables = try connection.names(where: "type = 'table' AND rootpage > 0 AND name LIKE 'Z%'").sorted().map {
            try StoredTable($0, on: connection)
        }
        let knownNames = try connection.metadata().entityHashes?.keys.sorted() ?? []
        entities = try StoredEntity.all(in: tables, knownNames: knownNames, on: connection)
    }

    mutating func layout() throws -> Layout {
        var links: [Link] = []
        for root in entities where root.parent == nil { links += try addColumns(of: root) }
        for table in tables where table.name.hasPrefix("Z_") { addJoinTable(table) }
        // Last, so that a name which is made up never takes the place of a stored one.
        for link in links { try addInverse(of: link, among: links) }
        let definitions = entities.map {
            EntityDefinition(name: $0.name, parent: $0.parent, properties: properties[$0.name] ?? [])
        }
        return Layout(
            try Schema(ModelDefinition(entities: definitions)),
            numbers: Dictionary(uniqueKeysWithValues: entities.map { ($0.name, $0.number) }), cells: cells,
            memberships: memberships)
    }

    // MARK: Columns

    private typealias Link = (owner: StoredEntity, name: String, cell: Layout.Cell, destination: StoredEntity)

    private mutating func addColumns(of root: StoredEntity) throws -> [Link] {
        let table = root.table
        let possible = table.possibleLinks(isOfOneEntity: !root.hasSubentities)
        let guesser = LinkGuesser(entities: entities, connection: connection)
        var links: [Link] = []
        for (column, type) in table.valueColumns {
            let (stem, cell) = (
                column.dropFirst(column.hasPrefix("Z") && column != "Z" ? 1 : 0), table.cell(of: column)
            )
            if possible.contains(column), let unpaired = NumberedName(stem), let owner = entity(unpaired.number) {
                let stored = Layout.Membership(form: .ownColumn, table: table.name, owner: cell, member: "Z_PK")
                addToMany(unpaired.name, of: owner, to: root, stored: stored)
            } else if possible.contains(column), let destination = try guesser.destination(of: column, in: root) {
                let name = add(stem, .relationship(RelationshipDefinition(destination: destination.name)), to: root)
                cells["\(root.name).\(name)"] = cell
                links.append((root, name, cell, destination))
            } else {
                let name = add(stem, .attribute(try attribute(in: column, of: table, declared: type)), to: root)
                cells["\(root.name).\(name)"] = Layout.Cell(column: column)
            }
        }
        return links
    }

    private func attribute(in column: String, of table: StoredTable, declared: String) throws -> AttributeDefinition {
        switch declared.prefix(while: \.isLetter) {
        case "INTEGER": return AttributeDefinition(type: .integer64)
        case "FLOAT", "REAL", "DOUBLE": return AttributeDefinition(type: .double)
        case "TIMESTAMP": return AttributeDefinition(type: .date)
        case "DECIMAL": return AttributeDefinition(type: .decimal)
        case "BLOB": break
        default: return AttributeDefinition(type: .string)
        }
        let cell: SQL = "\(name: column)"
        func exists(_ test: SQL) throws -> Bool {
            try !connection.integers("SELECT 1 FROM \(name: table.name) WHERE \(test) LIMIT 1").isEmpty
        }
        var attribute = AttributeDefinition(type: .binary)
        guard try exists("\(cell) IS NOT NULL") else { return attribute }
        // A salt or a digest may have 16 bytes too, but not the bits that give a UUID's version.
        let lacksVersion: SQL = "HEX(\(cell)) NOT GLOB '????????????[1-8]???[89AB]*'"
        if try !exists("LENGTH(\(cell)) <> 16"),
            try column.hasSuffix("ID") || !exists("\(cell) IS NOT NULL AND \(lacksVersion)")
        {
            return AttributeDefinition(type: .uuid)
        }
        // Ordinary data can start with the prefix of an inline value too. So what follows it has to be text throughout, or
        // somewhere a file's name, a value large enough for a file, or the start of a well-known format.
        let namesFile: SQL = "(LENGTH(\(cell)) = 38 AND SUBSTR(\(cell), 1, 1) = X'02')"
        let isKnown: SQL =
            "SUBSTR(\(cell), 2, 4) IN (X'62706C69', X'FFD8FFE0', X'FFD8FFE1', X'89504E47', X'1F8B0800', X'25504446')"
        attribute.allowsExternalStorage =
            try !exists("NOT \(namesFile) AND SUBSTR(\(cell), 1, 1) <> X'01'")
            && (exists("\(namesFile) OR LENGTH(\(cell)) > 100000 OR \(isKnown)")
                || !exists(
                    "LENGTH(\(cell)) > 1 AND CAST(SUBSTR(\(cell), 2, 4) AS TEXT) NOT GLOB '[ -~][ -~][ -~][ -~]'")
                    && exists("LENGTH(\(cell)) > 1"))
        return attribute
    }

    // MARK: To-manys

    /// Each key column is named after the to-many whose members it holds, and numbered after their entity.
    private mutating func addJoinTable(_ table: StoredTable) {
        let keys = table.columns.map(\.name).filter { !$0.hasPrefix("Z_FOK_") }
        guard keys.count == 2, NumberedName(table.name.dropFirst(2)) != nil else { return }
        let isSymmetric = keys[1] == Layout.reflexiveColumn
        for (member, owner) in isSymmetric ? [(keys[0], keys[1])] : [(keys[0], keys[1]), (keys[1], keys[0])] {
            guard let side = NumberedName(member.dropFirst(2)), let destination = entity(side.number),
                let holder = isSymmetric ? destination : NumberedName(owner.dropFirst(2)).flatMap({ entity($0.number) })
            else { continue }
            let order = Layout.orderColumn(beside: member)
            let stored = Layout.Membership(
                form: isSymmetric ? .symmetric : .joinTable, table: table.name,
                owner: Layout.Cell(column: owner, orderColumn: table.has(order) ? order : nil), member: member)
            addToMany(side.name, of: holder, to: destination, stored: stored)
        }
    }

    /// No table has the name of a to-one's inverse, so it is called after the entity, as in `books`. Where that is not
    /// enough, the to-one follows, as in `books_by_editor`.
    private mutating func addInverse(of link: Link, among links: [Link]) throws {
        let (table, guesser) = (link.owner.table, LinkGuesser(entities: entities, connection: connection))
        let leadsBack = links.contains {
            $0.owner.table.name == link.destination.table.name && $0.destination.table.name == table.name
                && ($0.owner.name, $0.name) != (link.owner.name, link.name)
        }
        if leadsBack, link.cell.orderColumn == nil,
            try guesser.isMirrored(link.cell.column, of: link.owner, by: link.destination)
        {
            return
        }
        let rivals = links.count {
            $0.owner.name == link.owner.name && $0.destination.table.name == link.destination.table.name
        }
        let plural =
            link.owner.name.lowercased().replacing(/([^aeiou])y$/) { "\($0.1)ie" }
            .replacing(/(s|x|ch|sh)$/) { "\($0.1)e" } + "s"
        addToMany(
            rivals > 1 ? "\(plural)_by_\(link.name)" : plural, of: link.destination, to: link.owner, inverse: link.name,
            stored: Layout.Membership(form: .inverseCell, table: table.name, owner: link.cell, member: "Z_PK"))
    }

    private mutating func addToMany(
        _ name: String, of owner: StoredEntity, to destination: StoredEntity, inverse: String? = nil,
        stored: Layout.Membership
    ) {
        let relationship = RelationshipDefinition(
            destination: destination.name, inverse: inverse, maxCount: 0, isOrdered: stored.owner.orderColumn != nil)
        memberships["\(owner.name).\(add(name, .relationship(relationship), to: owner))"] = stored
    }

    /// Returns the name that the property got.
    private mutating func add(_ stem: some StringProtocol, _ kind: PropertyDefinition.Kind, to owner: StoredEntity)
        -> String
    {
        let name = names[owner.table.name, default: NamePool()].claim(stem.lowercased())
        properties[owner.name, default: []].append(PropertyDefinition(name: name, kind: kind))
        return name
    }

    private func entity(_ number: Int64) -> StoredEntity? { entities.first { $0.number == number } }
}
