import OpenCoreDataSchema

/// The statements that change one to-many. Unless it says otherwise, each takes an owner's and a member's key.
extension Layout.Membership {
    private var tableName: SQL { SQL(name: table) }

    private var ownerKey: SQL { "\(tableName).\(name: owner.column)" }

    private var memberKey: SQL { "\(tableName).\(name: member)" }

    private var pairTest: SQL { "\(ownerKey) = ? AND \(memberKey) = ?" }

    private var pairColumns: SQL { "\(tableName) (\(name: owner.column), \(name: member))" }

    package var removal: SQL { unlink(where: pairTest) }

    /// Takes an owner's key.
    package var removalOfOwner: SQL { unlink(where: "\(ownerKey) = ?") }

    /// For a join table. Takes a member's key.
    package var removalOfMember: SQL { unlink(where: "\(memberKey) = ?") }

    /// For a join table.
    package func addition(in dialect: any SQLDialect) -> SQL {
        dialect.insertIfAbsent(into: pairColumns, rows: "VALUES (?, ?)")
    }

    /// For a column of its own. Takes the owner's key, its entity number if there is a column for it, the member's
    /// key, and the owner's key again. It changes nothing while another owner that still exists holds the member.
    package func claim(ownerTable: SQL) -> SQL {
        let assignments: [SQL] = [owner.column, owner.entityColumn].compactMap { $0 }.map { "\(name: $0) = ?" }
        return """
            UPDATE \(tableName) SET \(assignments) WHERE \(memberKey) = ? AND (\(ownerKey) = ? OR NOT EXISTS \
            (SELECT 1 FROM \(ownerTable) holder WHERE holder.\(.primaryKey) = \(ownerKey)))
            """
    }

    /// For a symmetric table: adds the owners' side of the links that are stored from the other side only.
    package func mirroring(owners: [Value], in dialect: any SQLDialect) -> SQL {
        dialect.insertIfAbsent(
            into: pairColumns,
            rows: "SELECT \(memberKey), \(ownerKey) FROM \(tableName) WHERE \(memberKey) \(dialect.isIn(owners))")
    }

    /// Selects owner, member and order key.
    func places(in column: String, owners: [Value], dialect: any SQLDialect) -> SQL {
        "SELECT \(ownerKey), \(memberKey), \(tableName).\(name: column) FROM \(tableName) WHERE \(ownerKey) \(dialect.isIn(owners))"
    }

    /// Selects owner and largest order key.
    func lastPlaces(in column: String, owners: [Value], dialect: any SQLDialect) -> SQL {
        """
        SELECT \(ownerKey), MAX(\(tableName).\(name: column)) FROM \(tableName) \
        WHERE \(ownerKey) \(dialect.isIn(owners)) GROUP BY \(ownerKey)
        """
    }

    /// Takes an order key first, and leaves a member that has one as it is.
    func firstPlacement(in column: String) -> SQL {
        "\(placement(in: column)) AND COALESCE(\(tableName).\(name: column), 0) = 0"
    }

    /// Takes an order key first.
    func placement(in column: String) -> SQL { "UPDATE \(tableName) SET \(name: column) = ? WHERE \(pairTest)" }

    private func unlink(where test: SQL) -> SQL {
        if isJoinTable { return "DELETE FROM \(tableName) WHERE \(test)" }
        let columns = [owner.column, owner.entityColumn, owner.orderColumn].compactMap { $0 }
        return "UPDATE \(tableName) SET \(columns.map { "\(name: $0) = NULL" as SQL }) WHERE \(test)"
    }
}
