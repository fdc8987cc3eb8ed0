import OpenCoreDataSQL
import OpenCoreDataSchema

extension PostgresDialect: MigrationDialect {
    var altersTablesInPlace: Bool { true }

    func converted(_ cell: SQL, from old: AttributeType, to new: AttributeType) -> SQL {
        let number = operand(cell, of: old)
        switch new {
        case .double, .decimal:
            guard new == .decimal, !old.isInteger else { return self.cell(number, of: new) }
            // By way of text, since a cast keeps only 15 digits. The limits are those of `Decimal`.
            let digits: SQL = old == .float ? "\(number)::real::text::numeric" : "\(number)::text::numeric"
            return "CASE WHEN abs(\(number)) < 1e165 AND scale(\(digits)) <= 128 THEN \(digits) END"
        case .float:
            let rounded: SQL = "\(number)::real::float8"
            guard !old.isInteger else { return rounded }
            // The cast fails where the nearest Float is zero or infinite.
            return """
                CASE WHEN abs(\(number)) <= 7.006492321624085e-46 THEN 0 \
                WHEN abs(\(number)) < 3.4028235677973366e38 OR abs(\(number)) = 'Infinity'::float8 THEN \(rounded) END
                """
        default:
            let range = new.integerRange
            let isWhole: SQL = old.isInteger ? "TRUE" : "\(number) = trunc(\(number))"
            let integer: SQL = """
                CASE WHEN \(isWhole) AND \(number) >= \(literal: range.lowerBound) \
                AND \(number) < \(literal: range.upperBound)::numeric + 1 THEN \(number)::bigint END
                """
            return self.cell(integer, of: new)
        }
    }
}
