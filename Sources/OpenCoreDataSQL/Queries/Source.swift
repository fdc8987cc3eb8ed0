import OpenCoreDataSchema

/// The `FROM` clause of one `SELECT`. It grows as expressions follow relationships, so it is written last.
final class FromClause {
    var sql: SQL = ""
}

/// One table of a statement, and what is known about its rows.
struct Source {
    let number: Int
    /// Every row is of this entity or a descendant.
    let entity: Entity
    /// Where the joins that start here go.
    let clause: FromClause
    let alias: SQL

    init(number: Int, entity: Entity, clause: FromClause, alias: SQL? = nil) {
        (self.number, self.entity, self.clause, self.alias) = (number, entity, clause, alias ?? Self.alias(number))
    }

    static func alias(_ number: Int) -> SQL { number == 0 ? "t0" : "t\(literal: number)" }

    var primaryKey: SQL { "\(alias).\(.primaryKey)" }

    var entityNumber: SQL { "\(alias).\(.entityNumber)" }

    func column(_ name: String) -> SQL { "\(alias).\(name: name)" }
}
