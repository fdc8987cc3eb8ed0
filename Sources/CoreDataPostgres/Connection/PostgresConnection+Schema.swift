import Foundation
import OpenCoreDataCPostgres
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// Which schema holds the store. Left to itself, the server skips a schema that is missing or forbidden, and cuts a long
/// name off. Either would give one tenant the store of another.
extension PostgresConnection {
    /// A schema that exists, as this role finds it.
    private struct Namespace {
        let identifier: Int64
        let isUsable: Bool
        let hasStore: Bool
        let mayReadStore: Bool
        let ownsStore: Bool
    }

    /// The comment on `z_metadata` in a store that was made through a URL without a schema.
    private static let defaultStoreMark: String = "This store was made through a URL that names no schema."

    /// Read from the URL or `PGOPTIONS`, since a pooler may drop the options on their way to the server.
    private var pathOfURL: SearchPath? {
        address.searchPath ?? SearchPath(options: PQoptions(handle).map { String(cString: $0) } ?? "")
    }

    /// Makes the store's schema the only one of the search path.
    ///
    /// - Returns: False when it does not exist yet.
    func enterSchema() throws -> Bool {
        session.schema = try storeSchema()
        guard let found = try namespace(named: session.schema) else { return false }
        guard found.isUsable else {
            throw address.error(.fileReadNoPermission, "This role may not use the schema \(session.schema).")
        }
        try enter(schema: session.schema, namespace: found.identifier)
        return true
    }

    /// Unless temporary tables are named last, they come first, and could hide the store's.
    func enter(schema: String, namespace: Int64) throws {
        (session.schema, session.namespace) = (schema, namespace)
        try apply(settings: ["search_path = \(SQL(name: schema).text), pg_temp"])
    }

    /// Makes the one that `enterSchema()` did not find. Inside a transaction.
    func createSchema() throws {
        try execute(commands: ["CREATE SCHEMA IF NOT EXISTS \(SQL(name: session.schema).text)"])
    }

    /// Lets the URL of a new store find it again, should the search path be changed so that it leads elsewhere.
    func markIfDefaultStore() throws {
        guard pathOfURL == nil else { return }
        try execute(commands: ["COMMENT ON TABLE z_metadata IS '\(Self.defaultStoreMark)'"])
    }

    private func storeSchema() throws -> String {
        try requireShort(PQdb(handle).map { String(cString: $0) } ?? "", of: "database")
        try requireShort(PQuser(handle).map { String(cString: $0) } ?? "", of: "role")
        let settings = try names(
            """
            SELECT '', unnest(ARRAY[current_user::text, setting, reset_val]) FROM pg_catalog.pg_settings \
            WHERE name = 'search_path'
            """)
        guard let found = settings[""], found.count == 3 else {
            throw address.error(.storeOpen, "The server has no search path.")
        }
        let (user, current, initial) = (found[0], found[1], found[2])
        if let pathOfURL { return try schema(in: pathOfURL, user: user, isFromURL: true) }
        let name = try schema(in: SearchPath(initial), user: user, isFromURL: false)
        guard current == initial || (try? schema(in: SearchPath(current), user: user, isFromURL: false)) == name else {
            throw address.error(
                .storeOpen,
                "The pooler, or another of its clients, has set this session's search path, so it is not clear which "
                    + "store is meant. Name the schema in the URL, or set the path with ALTER ROLE.")
        }
        return name
    }

    private func schema(in path: SearchPath, user: String, isFromURL: Bool) throws -> String {
        let own = path.names.first == SearchPath.user ? try namespace(named: user) : nil
        let takesOwn = own.map { $0.isUsable || $0.hasStore } ?? false
        guard let first = takesOwn ? user : path.firstNamed else {
            throw address.error(.storeOpen, "The search path names no schema that this role may use.")
        }
        try requireShort(first, of: "schema")
        guard try namespace(named: first)?.hasStore != true else { return first }
        // A new schema or a new default path must not hide the store that this URL has led to so far.
        let named = path.names.map { $0 == SearchPath.user ? user : $0 }
        let rivals =
            try !isFromURL
            ? named + [user, "public"] + ownDefaultStores() : path.names.contains(SearchPath.user) ? named : []
        for rival in rivals {
            guard let found = try namespace(named: rival), found.mayReadStore else { continue }
            if takesOwn, rival == path.firstNamed, found.ownsStore { return rival }
            throw address.error(
                .storeOpen,
                "The search path leads to the schema \(first), which has no store, while \(rival) has one. Name the "
                    + "one that is meant in the URL, with options=-csearch_path%3DNAME.")
        }
        return first
    }

    /// The schemas of this role's stores that `markIfDefaultStore()` has marked.
    private func ownDefaultStores() throws -> [String] {
        try texts(
            """
            SELECT n.nspname::text FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace \
            WHERE c.relname = 'z_metadata' AND pg_get_userbyid(c.relowner) = current_user \
            AND obj_description(c.oid, 'pg_class') = \(bind: .text(Self.defaultStoreMark))
            """)
    }

    private func requireShort(_ name: String, of kind: String) throws {
        guard name.utf8.count > Identifier.byteLimit else { return }
        throw address.error(
            .storeOpen,
            "The name of the \(kind) is longer than \(Identifier.byteLimit) bytes. The server would cut it off, and two "
                + "stores could become one. Use a shorter name.")
    }

    private func namespace(named name: String) throws -> Namespace? {
        let found = try integers(
            """
            SELECT n.oid::bigint, has_schema_privilege(n.oid, 'USAGE'), c.oid IS NOT NULL, \
            has_table_privilege(c.oid, 'SELECT'), pg_get_userbyid(c.relowner) = current_user \
            FROM pg_catalog.pg_namespace n \
            LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = 'z_metadata' \
            WHERE n.nspname::text = \(bind: .text(name))
            """)
        guard !found.isEmpty else { return nil }
        return Namespace(
            identifier: found[0], isUsable: found[1] != 0, hasStore: found[2] != 0, mayReadStore: found[3] != 0,
            ownsStore: found[4] != 0)
    }
}
