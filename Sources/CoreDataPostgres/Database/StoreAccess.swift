import OpenCoreDataSQL

/// Keeps the roles that use a store from being locked out when another role, such as an administrator, adds tables to it.
struct StoreAccess {
    let connection: PostgresConnection

    /// Gives new tables and sequences to the store's owner, if this role is allowed to.
    func giveToOwner(_ relations: [String]) throws {
        for relation in relations {
            try run(
                """
                SELECT format('ALTER TABLE %s OWNER TO %s', \(bind: .text(Identifier.quoted(relation))), relowner::regrole) \
                FROM pg_class WHERE oid = 'z_metadata'::regclass AND pg_has_role(relowner, 'USAGE') \
                AND (has_schema_privilege(relowner, relnamespace, 'CREATE') OR current_setting('is_superuser')::boolean)
                """)
        }
    }

    /// For tables that every save writes to. The roles that save are those that may leave a `CommitMarker`.
    func grantToWriters(_ tables: [String]) throws {
        for table in tables {
            try run(
                """
                SELECT format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %s', \(bind: .text(Identifier.quoted(table))), \
                CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END) \
                FROM pg_class c, aclexplode(c.relacl) a WHERE c.oid = 'z_receipt'::regclass AND a.privilege_type = 'INSERT'
                """)
        }
    }

    /// Runs the commands that a query gives.
    private func run(_ query: SQL) throws { try connection.execute(commands: connection.texts(query)) }
}
