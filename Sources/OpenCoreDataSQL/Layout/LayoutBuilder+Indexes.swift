import OpenCoreDataFoundation
import OpenCoreDataSchema

extension LayoutBuilder {
    mutating func addIndex(_ name: String, on table: String, terms: [(String, Bool?)], isUnique: Bool = false) {
        layout.indexes.append(
            .init(
                name: indexNames.claim(name), table: table, terms: terms.map(Layout.Index.Term.init), isUnique: isUnique
            ))
    }

    mutating func addPlainIndex(on table: String, column: String) {
        addIndex("\(table)_\(column)_INDEX", on: table, terms: [(column, nil)])
    }

    mutating func addDeclaredIndexes(of entity: Entity) {
        let table = layout.tableNames[entity.index]
        for index in entity.definition.indexes { add(index, of: entity) }
        for properties in entity.uniquenessConstraints {
            addIndex(
                "Z_\(entity.name)_UNIQUE_\(properties.map(\.name).joined(separator: "_"))", on: table,
                terms: properties.map { (layout.cell(of: $0).column, true) }, isUnique: true)
            layout.indexed.insert(properties[0])
        }
        for property in entity.cells where property.owner == entity.index && property.definition.isIndexed {
            guard layout.indexed.insert(property).inserted else { continue }
            addPlainIndex(on: table, column: layout.cell(of: property).column)
        }
    }

    /// A partial or R-tree index becomes an ordinary one, which serves the same fetches. An index on something
    /// without a column is left out.
    private mutating func add(_ index: IndexDefinition, of entity: Entity) {
        let table = layout.tableNames[entity.index]
        var terms: [(String, Bool?)] = []
        var properties: [Property?] = []
        for element in index.elements {
            guard let name = Self.key(of: element) else { return }
            let cells: [Property?] = entity.property(named: name)?.cells ?? (name == "entity" ? [nil] : [])
            guard !cells.isEmpty else { return }
            let isAscending = index.name.isEmpty ? nil : element.isAscending
            terms += cells.map { ($0.map { layout.cell(of: $0).column } ?? "Z_ENT", isAscending) }
            properties += cells
        }
        // A to-one has an index already.
        guard let first = properties.first, properties.count > 1 || first?.kind != .toOne else { return }
        let name = index.name.isEmpty ? [table] + terms.map(\.0) : ["Z", entity.name, index.name]
        addIndex(name.joined(separator: "_"), on: table, terms: terms)
        if let first { layout.indexed.insert(first) }
    }

    private static func key(of element: IndexDefinition.Element) -> String? {
        switch element.expression {
        case nil: element.name
        case .keyPath(.evaluatedObject, let keys): keys.joined(separator: ".")
        default: nil
        }
    }
}
