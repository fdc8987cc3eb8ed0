/// How a migration builds one table of the new model version.
package struct TablePlan {
    package let table: Layout.Table
    /// The old table that its rows come from. Several tables have the same one when a hierarchy is split.
    package internal(set) var origin: String?
    /// The origin, if this is the one table that takes its place.
    package internal(set) var predecessor: String?
    /// The old tables that its links come from.
    package internal(set) var linkSources: Set<String> = []
    /// For each new column, the column of `origin` that it takes over. No old column is taken over twice.
    package internal(set) var formerColumns: [String: Layout.Column] = [:]
    /// The columns whose values are just those of the column that they continue.
    var unchangedColumns: Set<String> = []
    /// The columns of `origin` that belong to no property of the model. The migration keeps them.
    package internal(set) var unmodelledColumns: [String] = []
    /// Whether the old table of this name can stay as it is, apart from gaining columns.
    package internal(set) var isKept: Bool = false
    /// Reads the old tables, and changes none of them.
    var preparation: [LayoutChange.Step] = []
    /// Gives the statements that put the new rows into a table which has some or all of the columns.
    var insertions: (Layout.Table) -> [SQL] = { _ in [] }
    var filling: [SQL] = []
    var scratchTables: [String] = []

    init(table: Layout.Table) { self.table = table }

    var keyColumns: [Layout.Column] { Array(table.columns.prefix(table.keyCount)) }

    var changedColumns: [Layout.Column] {
        table.columns.dropFirst(table.keyCount).filter { !unchangedColumns.contains($0.name) }
    }

    /// Records that a new column takes over an old one, unless either of them is paired already.
    mutating func continueColumn(_ former: Layout.Column, as name: String) {
        guard formerColumns[name] == nil, !formerColumns.values.contains(where: { $0.name == former.name }) else {
            return
        }
        formerColumns[name] = former
    }
}
