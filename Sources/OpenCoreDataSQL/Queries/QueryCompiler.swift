import OpenCoreDataSchema
import OpenCoreDataStorage

/// Turns one query into one statement. Values become bindings, so queries of one shape share their text.
package struct QueryCompiler {
    /// A to-one followed from a source.
    struct Hop: Hashable {
        let source: Int
        let relationship: Property
    }

    let layout: Layout
    let dialect: any SQLDialect
    /// Says which decimals have more digits than their columns. Nil for a statement that compares none.
    let connection: (any SQLConnection)?
    let subject: Source
    var scopes: [Int: Source]
    var joins: [Hop: Source] = [:]
    /// Set while a condition is compiled for text in ASCII alone. It gathers the texts that have to be.
    var assumedASCII: [SQL]?
    var memoCount: Int = 0
    private var aliasCount: Int = 1

    var schema: Schema { layout.schema }

    package init(
        for entity: Entity, layout: Layout, dialect: any SQLDialect, on connection: (any SQLConnection)? = nil,
        alias: SQL? = nil
    ) {
        self.connection = connection
        self.layout = layout
        self.dialect = dialect
        subject = Source(number: 0, entity: entity, clause: FromClause(), alias: alias)
        subject.clause.sql = "\(layout.table(of: entity.index)) \(subject.alias)"
        scopes = [0: subject]
    }

    /// The `WHERE` clause for an `UPDATE` or a `DELETE` of what the query finds, or nil when that needs a window or
    /// another table. Older versions of SQLite give the table of such a statement no alias.
    static func filter(_ query: Query, for reader: SQLReader) throws -> SQL? {
        guard query.offset <= 0, query.limit == nil else { return nil }
        var compiler = Self(
            for: query.entity, layout: reader.layout, dialect: reader.dialect, on: reader.connection,
            alias: reader.layout.table(of: query.entity.index))
        let tests = try compiler.tests(query)
        return compiler.aliasCount == 1 ? .whereClause(tests) : nil
    }

    /// Selects the primary key, and the entity number where that can vary. Without it an index alone can answer.
    package mutating func keys(_ query: Query) throws -> SQL {
        let hasSubentities = query.entity.subtree.count > 1
        return try objects(
            hasSubentities ? "\(subject.primaryKey), \(subject.entityNumber)" : subject.primaryKey, query)
    }

    /// Selects columns that start with the primary key. The caller sorts by that if `query.isSortedByReader`.
    package mutating func objects(_ columns: SQL, _ query: Query) throws -> SQL {
        try query.isSortedByReader ? "SELECT \(columns) \(body(query))" : select(columns, query)
    }

    private mutating func select(_ columns: SQL, _ query: Query) throws -> SQL {
        var terms = try orderTerms(query.orderings)
        terms.append(subject.primaryKey)
        return "SELECT \(columns) \(try body(query)) ORDER BY \(terms)\(window(query))"
    }

    package mutating func count(_ query: Query) throws -> SQL {
        guard query.offset > 0 || query.limit != nil else { return "SELECT COUNT(*) \(try body(query))" }
        return "SELECT COUNT(*) FROM (SELECT 1 \(try body(query))\(window(query))) counted"
    }

    /// The statement, and the kinds of its leading columns.
    package mutating func values(_ query: Query, _ projection: Projection) throws -> (sql: SQL, kinds: [ValueKind]) {
        let terms = try projection.columns.map { try term($0, objects: .wholeKey) }
        let columns = terms.isEmpty ? ["NULL"] : terms.map(\.sql)
        let kinds = terms.map(\.kind)
        guard projection.groups != nil || projection.isDistinct else { return (try select("\(columns)", query), kinds) }

        let having = try projection.having.map { try condition($0, as: .filter) }
        if projection.groups?.isEmpty == true {
            // The count makes one row of any number, and the outer query stands in for HAVING, which older
            // versions of SQLite allow only after GROUP BY.
            let inner: SQL = "SELECT \(columns), \(having ?? .truth(true)) AS kept, COUNT(*) \(try body(query))"
            return ("SELECT * FROM (\(inner)) totals WHERE totals.kept\(window(query))", kinds)
        }
        var grouping: SQL = ""
        if let groups = projection.groups {
            grouping = " GROUP BY \(try groups.map { try term($0).sql })"
            if let having { grouping += " HAVING \(having)" }
        }
        let ties = columns.indices.map { index -> SQL in
            let position: SQL = "\(literal: index + 1)"
            let isExact = index < terms.count && terms[index].isExact
            return dialect.ordered(isExact ? dialect.collateExact(position) : position, isAscending: true)
        }
        let order = try orderTerms(query.orderings) + ties
        let verb: SQL = projection.isDistinct ? "SELECT DISTINCT" : "SELECT"
        return ("\(verb) \(columns) \(try body(query))\(grouping) ORDER BY \(order)\(window(query))", kinds)
    }

    /// Selects the rows with these primary keys.
    package func select(_ columns: SQL, primaryKeys: [Value]) -> SQL {
        "SELECT \(columns) FROM \(subject.clause.sql) WHERE \(subject.primaryKey) \(dialect.isIn(primaryKeys))"
    }

    mutating func makeSource(_ entity: Int, in clause: FromClause) -> Source {
        aliasCount += 1
        return Source(number: aliasCount - 1, entity: schema.entities[entity], clause: clause)
    }

    /// `FROM` and `WHERE`. Every other part of the statement must be compiled first, since each may add a join.
    private mutating func body(_ query: Query) throws -> SQL {
        let tests = try tests(query)
        return "FROM \(subject.clause.sql)\(.whereClause(tests))"
    }

    private mutating func tests(_ query: Query) throws -> [SQL] {
        var tests = try query.condition.map { [try condition($0, as: .filter)] } ?? []
        if let test = entityTest(subject, isIn: query.entities) {
            tests.append(tests.isEmpty && query.orderings.isEmpty ? test : dialect.unselective(test))
        }
        return tests
    }

    private func window(_ query: Query) -> SQL {
        query.offset > 0 || query.limit != nil
            ? " \(dialect.window(offset: max(query.offset, 0), limit: query.limit))" : ""
    }

    mutating func orderTerms(_ orderings: [Ordering]) throws -> [SQL] {
        try orderings.map { ordering in
            let term = try term(ordering.operand)
            var sql = term.isExact ? dialect.collateExact(term.sql) : term.sql
            if term.kind == .text, ordering.collation != .binary {
                sql = try dialect.collate(sql, by: ordering.collation)
            }
            return dialect.ordered(sql, isAscending: ordering.isAscending)
        }
    }
}

extension Query {
    /// Asked for the order of the primary key, SQLite would rather scan the table than search a range of an index.
    var isSortedByReader: Bool { condition != nil && orderings.isEmpty && offset <= 0 && limit == nil }
}

extension SQL {
    static func truth(_ truth: Bool) -> SQL { truth ? "(1 = 1)" : "(1 = 0)" }

    static func whereClause(_ tests: [SQL]) -> SQL { tests.isEmpty ? "" : " WHERE \(tests.joined(by: " AND "))" }
}
