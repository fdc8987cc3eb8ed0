import OpenCoreDataSchema
import OpenCoreDataStorage

/// A statement that takes its parameters from rows, so that a save builds no SQL and boxes no value per row.
package struct RowStatement: Sendable {
    package enum Parameter: Equatable, Sendable {
        case primaryKey
        /// The version that was read.
        case version
        case cell(slot: Int)
        /// A cell whose bytes may go to a file.
        case externalCell(slot: Int)
        /// The entity number of the object in a to-one's cell.
        case entityNumber(slot: Int)
    }

    package let text: String
    /// The parameters of one row.
    package let parameters: [Parameter]
    /// How many rows one execution takes.
    package let rowCount: Int
    /// The number of each entity.
    package let entityNumbers: [Int64]
}

/// A statement, and tuples of integers to run it with.
package struct IntegerBatch: Sendable {
    package let text: String
    package let width: Int
    /// The tuples, one after another.
    package let integers: [Int64]

    init(_ sql: SQL, width: Int, _ integers: [Int64]) {
        text = sql.text
        self.width = width
        self.integers = integers
    }
}

extension SQLDialect {
    /// Cuts rows into runs, each for one `INSERT` that takes `size` rows of `width` parameters at a time.
    ///
    /// Sizes are powers of two, so that a few prepared statements serve any number of rows. More than 64 gain nothing.
    func insertionRuns(of rows: [Row], width: Int) -> [(size: Int, rows: ArraySlice<Row>)] {
        var runs: [(size: Int, rows: ArraySlice<Row>)] = []
        var (remaining, size) = (rows[...], 64)
        while !remaining.isEmpty {
            while size > 1, size > remaining.count || size * width > parameterLimit { size /= 2 }
            let count = remaining.count - remaining.count % size
            runs.append((size, remaining.prefix(count)))
            remaining = remaining.dropFirst(count)
        }
        return runs
    }
}

extension Layout {
    /// Inserts `rowCount` new objects of one concrete entity, with nil for their derived attributes.
    package func insertion(of entity: Entity, rowCount: Int) -> RowStatement {
        let cells = entity.cells.filter { !$0.isDerived }.flatMap(writtenColumns)
        let columns = [.primaryKey, .entityNumber, .version] + cells.map(\.column)
        let values: [SQL] = ["?", "\(literal: numbers[entity.index])", "? + 1"] + cells.map { _ in "?" }
        let rows = [SQL](repeating: "(\(values))", count: rowCount)
        return statement(
            "INSERT INTO \(table(of: entity.index)) (\(columns)) VALUES \(rows)",
            [.primaryKey, .version] + cells.map(\.parameter), rowCount: rowCount)
    }

    /// Writes these properties and the next version, if the row is still at the version that was read.
    package func update(of entity: Entity, writing properties: [Property]) -> RowStatement {
        let table = table(of: entity.index)
        var assignments: [SQL] = ["\(.version) = ? + 1"]
        var parameters: [RowStatement.Parameter] = [.version]
        for property in properties {
            for (column, parameter) in writtenColumns(of: property) {
                assignments.append("\(column) = ?")
                parameters.append(parameter)
            }
            // A member that leaves its owner loses its place.
            if let order = cell(of: property).orderColumn {
                assignments.append(keep(order, ifUnchanged: property, table: table))
                parameters.append(.cell(slot: property.slot))
            }
        }
        return statement(
            "UPDATE \(table) SET \(assignments) \(versionTest(table))", parameters + [.primaryKey, .version])
    }

    /// Sets those of these properties that are about to change to nil, so that another row of the same save can take
    /// their values.
    package func vacating(_ properties: [Property], of entity: Entity) -> RowStatement {
        let table = table(of: entity.index)
        let assignments = properties.map { keep(cell(of: $0).column, ifUnchanged: $0, table: table) }
        return statement(
            "UPDATE \(table) SET \(assignments) \(versionTest(table))",
            properties.map { .cell(slot: $0.slot) } + [.primaryKey, .version])
    }

    /// Writes one cell and nothing else, whatever the row's version.
    func overwriting(_ attribute: Property) -> RowStatement {
        let (table, column) = (table(of: attribute.owner), cell(of: attribute).column)
        return statement(
            "UPDATE \(table) SET \(name: column) = ? WHERE \(table).\(.primaryKey) = ?",
            [.cell(slot: attribute.slot), .primaryKey])
    }

    /// Takes a primary key and a version.
    func deletion(from entity: Int) -> SQL { "DELETE FROM \(table(of: entity)) \(versionTest(table(of: entity)))" }

    /// An assignment that clears a column unless the property already has the value of the next parameter.
    private func keep(_ column: String, ifUnchanged property: Property, table: SQL) -> SQL {
        "\(name: column) = CASE WHEN \(table).\(name: cell(of: property).column) = ? THEN \(table).\(name: column) END"
    }

    private func versionTest(_ table: SQL) -> SQL {
        "WHERE \(table).\(.primaryKey) = ? AND COALESCE(\(table).\(.version), 1) = ?"
    }

    private func writtenColumns(of property: Property) -> [(column: SQL, parameter: RowStatement.Parameter)] {
        let (cell, slot) = (cell(of: property), property.slot)
        return [(SQL(name: cell.column), property.isExternal ? .externalCell(slot: slot) : .cell(slot: slot))]
            + (cell.entityColumn.map { [(SQL(name: $0), .entityNumber(slot: slot))] } ?? [])
    }

    private func statement(_ sql: SQL, _ parameters: [RowStatement.Parameter], rowCount: Int = 1) -> RowStatement {
        RowStatement(text: sql.text, parameters: parameters, rowCount: rowCount, entityNumbers: numbers)
    }
}
