import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// SQL for SQLite 3.15 and later, with the functions that `SQLiteFunctions` registers.
///
/// The exact form of a decimal is its text.
package struct SQLiteDialect: SQLDialect {
    package let parameterLimit: Int = 999
    package let canMissRows: Bool = true

    package init() {}

    package func columnType(for type: AttributeType) -> SQL {
        switch type {
        case .integer16, .integer32, .integer64, .boolean, .objectID: "INTEGER"
        case .double, .float: "FLOAT"
        case .date: "TIMESTAMP"
        case .decimal: "DECIMAL"
        case .string, .uri: "VARCHAR"
        case .binary, .uuid, .transformable, .undefined, .composite: "BLOB"
        }
    }

    package func operand(_ column: SQL, of type: AttributeType) -> SQL { column }

    package func cell(_ value: SQL, of type: AttributeType) -> SQL { value }

    package func ordered(_ term: SQL, isAscending: Bool) -> SQL { isAscending ? term : "\(term) DESC" }

    package func indexed(_ column: SQL, isAscending: Bool?) -> SQL {
        isAscending.map { $0 ? "\(column) COLLATE BINARY ASC" : "\(column) COLLATE BINARY DESC" } ?? column
    }

    package func reservation(of count: Int, inTable table: String, above used: SQL) -> SQL? { nil }

    package func lastReservation(inTable table: String) -> SQL? { nil }

    package func whole(_ cell: SQL, in column: String, row: SQL) -> SQL {
        "cd_whole(\(cell), \(bind: .text(column)), \(row))"
    }

    package func isTooComplex(_ error: any Error) -> Bool { SQLiteFailure.exceedsLimit(error) }

    package func insertIfAbsent(into target: SQL, rows: SQL) -> SQL { "INSERT OR IGNORE INTO \(target) \(rows)" }

    /// Only a connection that migrates has these functions.
    package func converted(_ cell: SQL, toExternal: Bool) -> SQL {
        toExternal ? "cd_to_external(\(cell))" : "cd_from_external(\(cell))"
    }

    package func window(offset: Int, limit: Int?) -> SQL {
        "LIMIT \(bind: .integer(Int64(limit.map { max($0, 0) } ?? -1))) OFFSET \(bind: .integer(Int64(offset)))"
    }

    package func isAmong(_ values: [Value]) -> SQL {
        "IN (SELECT value FROM \(SQL(verbatim: SetTable.name))(\(SQL(.set(values)))))"
    }

    package func unselective(_ condition: SQL) -> SQL { "likelihood(\(condition), 0.25)" }

    package func memoized(_ subquery: SQL, number: Int, owner: SQL) -> SQL {
        "COALESCE(cd_recall(\(literal: number), \(owner)), cd_remember(\(literal: number), \(owner), \(subquery)))"
    }

    // `Value.compare` follows SQLite, so there is nothing to refuse.
    package func checkComparison(of left: Term, with right: Term) {}

    package func checkMembership(of term: Term, in values: [Value]) {}

    package func choose(_ first: SQL, if test: SQL, else second: SQL) -> SQL {
        "CASE WHEN \(test) THEN \(first) ELSE \(second) END"
    }

    package func fold(_ text: SQL, options: TextOptions) -> SQL { "cd_fold(\(text), \(literal: options.rawValue))" }

    package func match(_ text: SQL, _ operation: TextOperation, pattern: SQL, options: TextOptions) -> SQL {
        "cd_match(\(text), \(pattern), \(literal: operation.rawValue), \(literal: options.rawValue))"
    }

    package func collate(_ text: SQL, by collation: TextCollation) -> SQL {
        "\(text) COLLATE \(SQL(verbatim: Self.name(of: collation)))"
    }

    /// Each argument is followed by the code of its kind, and the code of the result's kind comes last.
    package func apply(_ function: ScalarFunction, to arguments: [Term], result: ValueKind) -> SQL {
        "\(SQL(verbatim: Self.name(of: function)))(\(arguments.map(Self.tagged)), \(literal: result.rawValue))"
    }

    /// SQLite assigns an aggregate to the innermost query whose columns it mentions, so the argument always mentions
    /// `anchor`.
    package func reduce(_ aggregate: Aggregate, of argument: Term, anchor: SQL) -> SQL {
        // Not IS NOT NULL, which SQLite folds away for a primary key.
        let anchored: SQL = "CASE WHEN \(anchor) = \(anchor) THEN \(argument.sql) END"
        let isDecimal = argument.kind == .decimal
        switch aggregate {
        case .count: return "COUNT(\(anchored))"
        case .minimum where !isDecimal: return "MIN(\(anchored))"
        case .maximum where !isDecimal: return "MAX(\(anchored))"
        default:
            let name = Self.name(of: aggregate, isDecimal: isDecimal)
            return "\(SQL(verbatim: name))(\(anchored), \(literal: argument.kind.rawValue))"
        }
    }

    package func exactForm(of number: Value) -> Value {
        number.decimal.flatMap { $0.isNaN ? nil : .text($0.description) } ?? number
    }

    package func collateExact(_ number: SQL) -> SQL { "\(number) COLLATE cd_decimal" }

    package func compareExact(_ left: Term, _ right: Term) -> SQL { "cd_compare(\([left, right].map(Self.tagged)))" }

    static func name(of collation: TextCollation) -> String { "cd_" + collation.rawValue.dropLast() }

    static func name(of function: ScalarFunction) -> String { "cd_" + function.rawValue.prefix { $0 != ":" } }

    static func name(of aggregate: Aggregate, isDecimal: Bool) -> String {
        "cd_" + aggregate.rawValue.dropLast() + (isDecimal ? "_decimal" : "")
    }

    private static func tagged(_ term: Term) -> SQL { "\(term.sql), \(literal: term.kind.rawValue)" }
}
