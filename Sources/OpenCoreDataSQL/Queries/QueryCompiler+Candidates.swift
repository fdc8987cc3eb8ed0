import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Narrows down a query that the database cannot answer exactly.
///
/// A database folds text by its own locale and version of Unicode. But for text in ASCII all agree, so it can decide
/// those rows, and leave the others to the evaluator.
extension QueryCompiler {
    /// Selects at least the objects that the query's condition accepts.
    mutating func candidates(_ columns: SQL, _ query: Query, inOrder: Bool) throws -> SQL {
        let order = inOrder ? try " ORDER BY \(orderTerms(query.orderings) + [subject.primaryKey])" : "" as SQL
        let tests = try query.condition.map { [try approximation(of: $0)] } ?? []
        return "SELECT \(columns) \(from(query, where: tests))\(order)"
    }

    /// One statement that counts the matches which the database can decide, and one that selects the undecided rows.
    mutating func splitCount(_ query: Query, columns: SQL) throws -> (decided: SQL, others: SQL) {
        let (test, isUndecided) = try inASCII(query.condition ?? .constant(true))
        return (
            "SELECT COUNT(*) \(from(query, where: ["\(isUndecided) IS NOT TRUE", test]))",
            "SELECT \(columns) \(from(query, where: [isUndecided]))"
        )
    }

    mutating func fold(_ text: SQL, options: TextOptions) throws -> SQL {
        guard assumedASCII != nil else { return try dialect.fold(text, options: options) }
        assumedASCII?.append(text)
        return options.contains(.caseInsensitive) ? "lower(\(text))" : text
    }

    /// Nil unless it changes the case of a text that is assumed to be in ASCII.
    mutating func changingCase(of arguments: [Term], by function: ScalarFunction) -> Term? {
        guard assumedASCII != nil, function.takesText, function != .length, arguments[0].kind == .text else {
            return nil
        }
        assumedASCII?.append(arguments[0].sql)
        return Term(
            sql: function == .uppercase ? "upper(\(arguments[0].sql))" : "lower(\(arguments[0].sql))", kind: .text)
    }

    /// A filter that keeps every row for which the condition is true, and as few others as the dialect allows.
    mutating func approximation(of condition: Condition) throws -> SQL {
        if let exact = try withinDialect({ try $0.condition(condition, as: .filter) }) { return exact }
        switch condition {
        case .and(let parts): return "(\(try parts.map { try approximation(of: $0) }.joined(by: " AND ")))"
        case .or(let parts): return "(\(try parts.map { try approximation(of: $0) }.joined(by: " OR ")))"
        case .exists(let members): return "EXISTS (\(try subquery(members, isApproximate: true) { _, _ in "1" }))"
        default: return try withinDialect { try $0.inASCII(condition) }.map { "(\($1) OR \($0))" } ?? .truth(true)
        }
    }

    /// A filter that is exact for the rows for which `isUndecided` is not true.
    private mutating func inASCII(_ condition: Condition) throws -> (test: SQL, isUndecided: SQL) {
        assumedASCII = []
        defer { assumedASCII = nil }
        let test = try self.condition(condition, as: .filter)
        guard let texts = assumedASCII, !texts.isEmpty else { throw BeyondDialect() }
        return (test, "(\(try texts.map(dialect.isBeyondASCII).joined(by: " OR ")))")
    }

    private mutating func withinDialect<Result>(_ compile: (inout QueryCompiler) throws -> Result) throws -> Result? {
        do {
            return try compile(&self)
        } catch is BeyondDialect {
            return nil
        }
    }

    private func from(_ query: Query, where tests: [SQL]) -> SQL {
        let kinds = entityTest(subject, isIn: query.entities).map { [dialect.unselective($0)] } ?? []
        return "FROM \(subject.clause.sql)\(.whereClause(tests + kinds))"
    }
}
