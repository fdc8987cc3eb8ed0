import OpenCoreDataSQL
import OpenCoreDataSchema

extension PostgresConnection {
    /// Makes the first schema of the search path the only one.
    ///
    /// The server skips a schema that is missing or forbidden. Only `$user` may be skipped, since the next schema in the
    /// path holds another store.
    ///
    /// - Returns: False when there is no such schema.
    func enterSchema() throws -> Bool {
        let found = try integers(
            """
            SELECT oid::bigint, length(set_config('search_path', quote_ident(nspname), false)) FROM pg_namespace \
            WHERE nspname = current_schema() AND nspname IN (current_user, \(bind: .text(try namedSchema() ?? ""))::name)
            """)
        session.namespace = found.first ?? 0
        return !found.isEmpty
    }

    /// Inside a transaction.
    func createSchema() throws {
        guard let name = try namedSchema() else { return }
        try execute("SELECT set_config('coredata.schema', \(bind: .text(name)), true)")
        try execute(
            "DO $$ BEGIN EXECUTE format('CREATE SCHEMA IF NOT EXISTS %I', current_setting('coredata.schema')); END $$")
    }

    private func namedSchema() throws -> String? {
        let path = try names("SELECT '', current_setting('search_path')")[""]?.first ?? ""
        return Self.schemas(inSearchPath: path).first { !$0.isEmpty && $0 != "$user" }
    }

    /// Outside double quotes, the server ignores spaces and the case of ASCII letters.
    private static func schemas(inSearchPath path: String) -> [String] {
        var names: [String] = [""]
        var (isQuoted, previous): (Bool, Character?) = (false, nil)
        for character in path {
            defer { previous = character }
            if character == "\"" {
                isQuoted.toggle()
                if isQuoted, previous == "\"" { names[names.count - 1].append(character) }
            } else if !isQuoted, character == "," {
                names.append("")
            } else if isQuoted || !(character.isASCII && character.isWhitespace) {
                names[names.count - 1] += isQuoted || !character.isASCII ? String(character) : character.lowercased()
            }
        }
        return names
    }
}
