import Foundation
import OpenCoreDataCPostgres
import OpenCoreDataFoundation
import OpenCoreDataSQL

/// Where a store is. It alone holds the URL, so that no message can show a password.
struct PostgresAddress: Sendable {
    /// The schemas that the URL's own options name, if they do.
    let searchPath: SearchPath?
    /// libpq's keywords and values, as the URL gives them.
    private let settings: [(String, String)]
    private let shown: String

    init(_ url: URL) throws {
        let (url, shown) = (url.absoluteString, url.withoutSecrets)
        guard ["postgres://", "postgresql://"].contains(where: url.hasPrefix) else {
            throw ErrorCode.storeOpen.error("\(shown): A PostgreSQL store needs a URL that starts with postgres://.")
        }
        // What libpq says about a bad URL quotes it, and what it takes for a host or a port may be part of a password.
        let parsed = PQconninfoParse(url, nil)
        defer { PQconninfoFree(parsed) }
        let rest = url.drop { $0 != "/" }.dropFirst(2)
        let hasStrayAt = rest.prefix { $0 != "?" }.drop { $0 != "@" && $0 != "/" }.dropFirst().contains("@")
        // With no slash before the parameters, libpq takes an @ among them for the end of a user's name.
        let hasLateAt = rest.prefix { $0 != "/" }.drop { $0 != "?" }.contains("@")
        guard let parsed, !hasStrayAt, !hasLateAt else {
            throw ErrorCode.storeOpen.error(
                "\(shown): The URL is not one that libpq can read. Percent-encode its name and password.")
        }
        let given = sequence(first: parsed) { $0 + 1 }.prefix { $0.pointee.keyword != nil }.compactMap { option in
            option.pointee.val.map { (String(cString: option.pointee.keyword), String(cString: $0)) }
        }
        let options = given.first { $0.0 == "options" }?.1 ?? ""
        (searchPath, self.shown) = (SearchPath(options: options), shown)
        // The store sets its search path by itself, and PgBouncer refuses a client that sends options.
        let isOnlyPath = searchPath != nil && options.wholeMatch(of: /\s*(-c\s*|--)search.path=\S*\s*/) != nil
        settings = given.filter { $0.0 != "options" || !isOnlyPath }
    }

    /// An error whose message starts with the address.
    func error(_ code: ErrorCode, _ message: String, userInfo: [String: Any] = [:]) -> NSError {
        code.error("\(shown): \(message)", userInfo: userInfo)
    }

    /// The URL overrides the settings before it, and libpq's environment variables fill in what neither gives.
    ///
    /// - Parameter lockTimeout: For how many milliseconds the server may wait for a lock, and so read nothing.
    func connect(lockTimeout: Int, forWriting: Bool) -> OpaquePointer? {
        let waiting = getenv("PGCONNECT_TIMEOUT") == nil ? [("connect_timeout", "10")] : []
        // The system's own settings take hours to notice a host that has vanished.
        let probing = [
            ("keepalives_idle", "30"), ("keepalives_interval", "10"), ("keepalives_count", "3"),
            ("tcp_user_timeout", String(Int32(clamping: lockTimeout + 60_000))),
        ]
        // Of several hosts, libpq would otherwise take the first that answers, even a standby.
        let hosts =
            settings.filter { $0.0 == "host" || $0.0 == "hostaddr" }.map(\.1) + [
                getenv("PGHOST").map { String(cString: $0) } ?? ""
            ]
        let needsPrimary = forWriting && hosts.contains { $0.contains(",") } && getenv("PGTARGETSESSIONATTRS") == nil
        let settings =
            waiting + probing + (needsPrimary ? [("target_session_attrs", "primary")] : [])
            + [("fallback_application_name", ProcessInfo.processInfo.processName)] + settings + [
                ("client_encoding", "UTF8")
            ]
        let (keys, values) = (settings.map { strdup($0.0) }, settings.map { strdup($0.1) })
        defer { for copy in keys + values { free(copy) } }
        return PQconnectdbParams(keys.map { UnsafePointer($0) } + [nil], values.map { UnsafePointer($0) } + [nil], 0)
    }
}
