import OpenCoreDataSchema

/// What databases do differently when they migrate.
package protocol MigrationDialect: SQLDialect {
    /// Whether a table's columns can be dropped, renamed and given another type. The table then stays, with all that
    /// was added to it by hand. Otherwise a new table takes its place.
    var altersTablesInPlace: Bool { get }

    /// A cell of one number type as a cell of another, by the rules of `Value.converted(from:to:)`. It is nil, and no
    /// error, where the number does not fit.
    func converted(_ cell: SQL, from old: AttributeType, to new: AttributeType) -> SQL
}
