import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Turns a stored entity number and primary key into an `ObjectKey`.
package final class KeyDecoder: Sendable {
    /// False when the entity has no descendants, so that its number need not be read.
    package let needsEntityNumber: Bool
    private let name: String
    private let limit: Int64 = ObjectKey.numberLimit
    /// The first is the entity that a number outside them stands for.
    private let entities: Range<Int>
    private let entitiesByNumber: [Int]

    init(declared: Entity, entitiesByNumber: [Int]) {
        (name, entities, needsEntityNumber) = (declared.name, declared.subtree, declared.subtree.count > 1)
        self.entitiesByNumber = entitiesByNumber
    }

    package func key(entityNumber: Int64, primaryKey: Int64) throws -> ObjectKey {
        guard primaryKey >= 0, primaryKey <= limit else {
            throw ErrorCode.fileReadCorrupt.error("The store holds a key of \(name) that is out of range.")
        }
        let entity =
            entityNumber >= 0 && entityNumber < entitiesByNumber.count ? entitiesByNumber[Int(entityNumber)] : -1
        return ObjectKey(entity: entities.contains(entity) ? entity : entities.lowerBound, number: primaryKey)
    }
}

/// How the result columns for an entity and its descendants become rows. They start with the primary key, the
/// entity number and the version.
package final class RowPlan: Sendable {
    package struct Cell: Sendable {
        package let column: Int
        package let kind: ValueKind
        /// For a to-one: the column of its entity number, or -1.
        package let entityColumn: Int
        package let target: KeyDecoder?
    }

    package let keys: KeyDecoder
    package let columnCount: Int
    /// The columns, read from the first alias of a statement.
    let selection: SQL
    let lookUps: LookUpCache = LookUpCache()
    private let cellsByEntity: [[Cell]]
    private let firstEntity: Int

    /// A plan for each entity.
    static func all(for layout: Layout, in dialect: any SQLDialect) -> [RowPlan] {
        let numbers = layout.schema.entities.map { layout.allNumbers(of: $0.index) }
        var entitiesByNumber = [Int](repeating: -1, count: Int(numbers.joined().max() ?? 0) + 1)
        for (entity, numbers) in numbers.enumerated() {
            for number in numbers { entitiesByNumber[Int(number)] = entity }
        }
        let decoders = layout.schema.entities.map { KeyDecoder(declared: $0, entitiesByNumber: entitiesByNumber) }
        return layout.schema.entities.map { RowPlan(for: $0, layout: layout, dialect: dialect, decoders: decoders) }
    }

    /// - Parameter wanted: If it is given, all other cells are read as nil.
    init(
        for entity: Entity, layout: Layout, dialect: any SQLDialect, decoders: [KeyDecoder],
        only wanted: Set<Property>? = nil
    ) {
        let alias = Source.alias(0)
        var columns: [SQL] = ["\(alias).\(.primaryKey)", "\(alias).\(.entityNumber)", "\(alias).\(.version)"]
        func select(_ name: String, of property: Property) -> Int {
            let cell: SQL = "\(alias).\(name: name)"
            columns.append(
                property.type == .decimal
                    ? dialect.whole(cell, in: layout.qualifiedColumn(of: property), row: columns[0]) : cell)
            return columns.count - 1
        }
        if wanted != nil { columns.append("NULL") }
        let blank = Cell(column: 3, kind: .integer, entityColumn: -1, target: nil)
        var known: [Property: Cell] = [:]
        cellsByEntity = layout.schema.entities[entity.subtree].map { concrete in
            guard layout.numbers[concrete.index] != 0 || concrete === entity else { return [] }
            return concrete.cells.map { property in
                guard wanted?.contains(property) ?? true else { return blank }
                let stored = layout.cell(of: property)
                let cell =
                    known[property]
                    ?? Cell(
                        column: select(stored.column, of: property), kind: ValueKind(of: property),
                        entityColumn: stored.entityColumn.map { select($0, of: property) } ?? -1,
                        target: property.kind == .toOne ? decoders[property.destination] : nil)
                known[property] = cell
                return cell
            }
        }
        keys = decoders[entity.index]
        columnCount = columns.count
        selection = "\(columns)"
        firstEntity = entity.index
    }

    /// The cells of a concrete entity, at their slots.
    package func cells(of entity: Int) -> [Cell] { cellsByEntity[entity - firstEntity] }
}
