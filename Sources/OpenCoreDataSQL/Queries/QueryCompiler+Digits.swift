import OpenCoreDataSchema
import OpenCoreDataStorage

/// A statement depends on what the database holds, so it has to be compiled and run in one transaction.
struct NeedsTransaction: Error {}

/// Decimals that have more digits than a column holds. A column with none of them is compared as it is, which is faster.
extension QueryCompiler {
    func isLong(_ value: Value) -> Bool {
        ValueKind(of: value) == .decimal && connection?.decimalDigits?.isLong(value) == true
    }

    func withAllDigits(_ cell: Term, of attribute: Property, in source: Source) throws -> Term {
        guard let connection, connection.decimalDigits != nil else { return cell }
        guard connection.isInTransaction else { throw NeedsTransaction() }
        guard try connection.hasDigits(of: attribute, in: layout) else { return cell }
        let whole = dialect.whole(cell.sql, in: layout.qualifiedColumn(of: attribute), row: source.primaryKey)
        return try inExactForm(Term(sql: whole, kind: .decimal))
    }

    /// Puts a test of the rounded column before an exact one, so that an index can serve.
    ///
    /// - Parameter roundedTest: What follows the column. It must hold wherever the exact test does.
    mutating func narrowing(_ exactTest: SQL, of operand: Operand, to values: [Value], by roundedTest: SQL) -> SQL {
        guard case .attribute(let path, let attribute) = operand, attribute.type == .decimal,
            values.allSatisfy({ [.integer, .decimal].contains(ValueKind(of: $0)) })
        else { return exactTest }
        return "(\(cell(attribute, of: source(at: path))) \(roundedTest) AND \(exactTest))"
    }
}
