import OpenCoreDataFoundation
import OpenCoreDataSchema

extension Layout {
    /// The layout that Core Data gives a new store.
    ///
    /// - Throws: An error when two entities would share a table.
    package convenience init(predicting schema: Schema) throws {
        try self.init(schema, numbers: schema.entities.map { Int64($0.index + 1) }, order: AttributeOrder())
    }

    convenience init(_ schema: Schema, numbers: [Int64], order: AttributeOrder) throws {
        self.init(empty: schema, numbers: numbers, order: order)
        var builder = LayoutBuilder(self)
        try builder.build()
    }
}

/// Hands out names that differ even when case is ignored, by numbering the repeats.
package struct NamePool {
    private var taken: Set<String>

    package init(reserving names: Set<String> = []) { taken = names }

    package mutating func claim(_ name: String) -> String {
        var (candidate, count) = (name, 0)
        while !taken.insert(candidate.uppercased()).inserted {
            count += 1
            candidate = "\(name)\(count)"
        }
        return candidate
    }
}

/// Derives tables, columns and indexes in the order in which Core Data does, since that order decides their names.
struct LayoutBuilder {
    let schema: Schema
    let layout: Layout
    var indexNames: NamePool = NamePool()
    /// The to-many that is read through each to-one's cell.
    private var readers: [Property: Property] = [:]
    /// By destination, the to-manys that need a column of their own there.
    private var unpaired: [Int: [Property]] = [:]

    init(_ empty: Layout) { (schema, layout) = (empty.schema, empty) }

    mutating func build() throws {
        pairRelationships()
        var roots: [String: Entity] = [:]
        for root in schema.entities where root.parent == nil {
            if let other = roots.updateValue(root, forKey: layout.tableNames[root.index]) {
                throw ErrorCode.incompatibleSchema.error(
                    "The entities \(other.name) and \(root.name) would share a table, because table names ignore "
                        + "case. Rename one of them.")
            }
            addTable(of: root)
            for entity in schema.entities[root.subtree] { addDeclaredIndexes(of: entity) }
        }
        addJoinTables()
    }

    /// A to-one's cell can hold only one to-many. Any other that names it as its inverse gets a column of its own.
    private mutating func pairRelationships() {
        for relationship in schema.entities.flatMap(storedProperties) where relationship.kind == .toMany {
            let inverse = schema.storedInverse(of: relationship)
            if inverse?.kind == .toMany { continue }
            if let inverse, readers[inverse] == nil, (schema.storedInverse(of: inverse) ?? relationship) == relationship
            {
                readers[inverse] = relationship
            } else {
                unpaired[relationship.destination, default: []].append(relationship)
            }
        }
    }

    private func storedProperties(of entity: Entity) -> [Property] {
        entity.ownProperties.filter(\.isStored).sorted { $0.name < $1.name }
    }

    private mutating func addTable(of root: Entity) {
        let table = layout.tableNames[root.index]
        var stems = NamePool(reserving: ["_PK", "_ENT", "_OPT"])
        var columns = ["Z_PK", "Z_ENT", "Z_OPT"].map { (group: 0, column: Layout.Column(name: $0, type: .integer64)) }

        func addKey(_ name: String, target: Int, isOrdered: Bool) -> Layout.Cell {
            let stem = stems.claim(name.uppercased())
            let cell = Layout.Cell(
                column: "Z" + stem,
                entityColumn: schema.entities[target].hasSubentities ? "Z\(layout.numbers[target])_\(stem)" : nil,
                orderColumn: isOrdered ? "Z_FOK_" + stem : nil)
            for case (let group, let name?) in [(0, cell.column), (0, cell.entityColumn), (1, cell.orderColumn)] {
                columns.append((group, Layout.Column(name: name, type: .integer64)))
            }
            addPlainIndex(on: table, column: cell.column)
            return cell
        }

        func addColumn(for attribute: Property) {
            let name = "Z" + stems.claim(attribute.definition.name.uppercased())
            columns.append((Self.group(of: attribute.type), Layout.Column(name: name, type: attribute.type)))
            layout.cells[attribute.id] = Layout.Cell(column: name)
        }

        var postponed: [Property] = []
        for entity in schema.entities[root.subtree] {
            let order = layout.order
            let attributes = order.cells(declaredBy: entity)
            let late = order.hasElementsLast ? attributes.filter { $0.container != nil } : []
            for attribute in attributes where !late.contains(attribute) { addColumn(for: attribute) }
            postponed += order.sortedByKeyPath(late)
            for toOne in storedProperties(of: entity) where toOne.kind == .toOne {
                let isOrdered = (readers[toOne] ?? schema.storedInverse(of: toOne))?.isOrdered ?? false
                layout.cells[toOne.id] = addKey(toOne.name, target: toOne.destination, isOrdered: isOrdered)
                layout.indexed.insert(toOne)
                if let reader = readers[toOne] { layout.read(reader, through: toOne) }
            }
            for toMany in unpaired[entity.index] ?? [] {
                let name = "\(layout.numbers[toMany.owner])\(toMany.name)"
                let owner = addKey(name, target: toMany.owner, isOrdered: toMany.isOrdered)
                layout.memberships[toMany.id] = .init(form: .ownColumn, table: table, owner: owner, member: "Z_PK")
            }
        }
        postponed.forEach(addColumn)
        let sorted = columns.sorted { $0.group < $1.group }.map(\.column)
        layout.tables.append(Layout.Table(name: table, columns: sorted, keyCount: 1))
        if root.hasSubentities { addPlainIndex(on: table, column: "Z_ENT") }
    }

    /// Columns are sorted into groups by type. Group 1 holds the order keys.
    private static func group(of type: AttributeType) -> Int {
        switch type {
        case .double, .float, .date: 2
        case .decimal: 3
        case .string: 4
        case .uri: 5
        case .uuid: 6
        case .transformable: 7
        case .binary: 8
        default: 0
        }
    }
}

extension Layout {
    func read(_ toMany: Property, through toOne: Property) {
        var owner = cell(of: toOne)
        if !toMany.isOrdered { owner.orderColumn = nil }
        memberships[toMany.id] = .init(form: .inverseCell, table: tableNames[toOne.owner], owner: owner, member: "Z_PK")
    }
}
