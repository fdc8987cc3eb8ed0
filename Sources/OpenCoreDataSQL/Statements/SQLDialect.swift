import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What databases spell differently.
///
/// A decimal that a function or an aggregate computes is in the dialect's *exact form*, which keeps every digit and
/// need not compare with stored numbers. Arguments of kind `.decimal` come in either form.
///
/// What a database cannot do exactly as `Evaluator` does, its dialect refuses with `BeyondDialect`.
package protocol SQLDialect: Sendable {
    /// The most parameters that a statement built for reuse may have.
    var parameterLimit: Int { get }
    /// Whether other writers run during a save, so that a row which it reads can change unless it is locked.
    var hasRowLocks: Bool { get }
    /// Whether damage to the file can make a search by primary key miss a row without an error.
    var canMissRows: Bool { get }
    /// Whether a statement that fails takes its transaction with it.
    var errorsEndTransactions: Bool { get }

    func columnType(for type: AttributeType) -> SQL
    /// A column's values as expressions take them, in which a Boolean is a number.
    func operand(_ column: SQL, of type: AttributeType) -> SQL
    /// The other way round: an expression's values as a column of this type takes them.
    func cell(_ value: SQL, of type: AttributeType) -> SQL
    /// A term of `ORDER BY`, in which nil is the least value.
    func ordered(_ term: SQL, isAscending: Bool) -> SQL
    /// A term of an index that serves `ordered`. With no direction it is for equality.
    func indexed(_ column: SQL, isAscending: Bool?) -> SQL
    /// Selects the last of `count` new keys in a row that are all above `used`, or nil where `Z_PRIMARYKEY` counts keys.
    func reservation(of count: Int, inTable table: String, above used: SQL) -> SQL?
    /// Selects the last key that was reserved in that way.
    func lastReservation(inTable table: String) -> SQL?
    /// A decimal's cell with all its digits, in either form. See `DecimalDigits`.
    func whole(_ cell: SQL, in column: String, row: SQL) -> SQL
    /// Whether the database refused a statement for its form alone, such as its depth or size.
    func isTooComplex(_ error: any Error) -> Bool
    /// An insertion that skips rows whose primary key is taken.
    func insertIfAbsent(into target: SQL, rows: SQL) -> SQL
    func window(offset: Int, limit: Int?) -> SQL
    /// The test that follows an expression, for any number of values in one parameter.
    func isAmong(_ values: [Value]) -> SQL
    /// The same condition, with a hint that an index on it narrows a search very little.
    func unselective(_ condition: SQL) -> SQL
    /// The value of a subquery that depends on its owner's key alone, computed once for each key if the database can.
    func memoized(_ subquery: SQL, number: Int, owner: SQL) -> SQL
    /// A cell of an attribute that allows external storage, made from a plain one, or the other way round.
    func converted(_ cell: SQL, toExternal: Bool) -> SQL

    /// Refuses two terms of one rank that the database would not order as `Value.compare` does.
    func checkComparison(of left: Term, with right: Term) throws
    func checkMembership(of term: Term, in values: [Value]) throws
    func choose(_ first: SQL, if test: SQL, else second: SQL) throws -> SQL

    func fold(_ text: SQL, options: TextOptions) throws -> SQL
    func match(_ text: SQL, _ operation: TextOperation, pattern: SQL, options: TextOptions) throws -> SQL
    /// True for text with a character outside ASCII. Only a dialect that refuses to `fold` needs it.
    func isBeyondASCII(_ text: SQL) throws -> SQL
    func collate(_ text: SQL, by collation: TextCollation) throws -> SQL

    func apply(_ function: ScalarFunction, to arguments: [Term], result: ValueKind) throws -> SQL
    /// The SQL for an aggregate. It must aggregate over the query that `anchor` is a column of, even if the argument
    /// reads only columns of an outer query.
    func reduce(_ aggregate: Aggregate, of argument: Term, anchor: SQL) throws -> SQL

    /// A number in exact form.
    func exactForm(of number: Value) -> Value
    /// Makes a number in exact form sort by its value.
    func collateExact(_ number: SQL) -> SQL
    /// -1, 0 or 1 for two numbers, of which at least one is in exact form.
    func compareExact(_ left: Term, _ right: Term) -> SQL
}

/// A part of a query that has to be evaluated on rows.
package struct BeyondDialect: Error {
    package init() {}
}

/// An expression and the kind of its values.
package struct Term: Sendable {
    package var sql: SQL
    package var kind: ValueKind
    /// Whether it is a decimal in the dialect's exact form.
    package var isExact: Bool = false
}

extension SQLDialect {
    package var hasRowLocks: Bool { false }
    package var canMissRows: Bool { false }
    package var errorsEndTransactions: Bool { false }

    package func isBeyondASCII(_ text: SQL) throws -> SQL { throw BeyondDialect() }

    package func whole(_ cell: SQL, in column: String, row: SQL) -> SQL { cell }

    package func memoized(_ subquery: SQL, number: Int, owner: SQL) -> SQL { subquery }

    func needsEvaluator(after error: any Error) -> Bool { error is BeyondDialect || isTooComplex(error) }

    /// The test that follows an expression, for a set that is not empty. Large sets share one statement.
    func isIn(_ values: [Value]) -> SQL {
        values.count <= 8 ? "IN (\(values.map { SQL(.value($0)) }))" : isAmong(values)
    }
}
