import OpenCoreDataSchema
import OpenCoreDataStorage

extension Layout {
    /// The statements that make the model's tables, indexes and triggers, and the table of entities and their last keys.
    ///
    /// - Throws: An error when a derived attribute cannot be computed.
    package func creationStatements(in dialect: some SQLDialect) throws -> [SQL] {
        try tableStatements(in: dialect) + triggers(for: Derivations(schema)).map(\.definition)
    }

    /// The same without the triggers, which are there for Apple's framework.
    package func tableStatements(in dialect: some SQLDialect) -> [SQL] {
        let entities: [SQL] = schema.entities.map { entity in
            let parent = entity.parent.map { numbers[$0] } ?? 0
            let values: [Value] = [.integer(numbers[entity.index]), .text(entity.name), .integer(parent), .integer(0)]
            return "INSERT INTO Z_PRIMARYKEY VALUES (\(values.map { SQL(.value($0)) }))"
        }
        let number = dialect.columnType(for: .integer64)
        return tables.map { $0.definition(in: dialect) } + indexes.map { $0.definition(in: dialect) }
            + [
                "CREATE TABLE Z_PRIMARYKEY (Z_ENT \(number) PRIMARY KEY, Z_NAME VARCHAR, Z_SUPER \(number), Z_MAX \(number))"
            ]
            + entities
    }
}

extension Layout.Table {
    /// - Parameter added: Further columns. They take the place of those with their names.
    package func definition(in dialect: some SQLDialect, with added: [ColumnDeclaration] = []) -> SQL {
        let own = columns.filter { column in !added.contains { $0.name == column.name } }
        var parts: [SQL] = own.map { "\(name: $0.name) \(dialect.columnType(for: $0.type))" } + added.map(\.text)
        if keyCount == 1 {
            parts[0] += " PRIMARY KEY"
        } else {
            parts.append("PRIMARY KEY (\(columns.prefix(keyCount).map { SQL(name: $0.name) }))")
        }
        return "CREATE TABLE \(name: name) ( \(parts) )"
    }
}

extension Layout.Index {
    package func definition(in dialect: some SQLDialect) -> SQL {
        let columns: [SQL] = terms.map { dialect.indexed(SQL(name: $0.column), isAscending: $0.isAscending) }
        return "CREATE \(isUnique ? "UNIQUE INDEX" : "INDEX" as SQL) \(name: name) ON \(name: table) (\(columns))"
    }
}
