import Foundation
import OpenCoreDataCPostgres
import OpenCoreDataFoundation
import OpenCoreDataSQL

/// Where a store is. It alone holds the URL, so that no message can show a password.
struct PostgresAddress: Sendable {
    private let url: String
    private let shown: String

    init(_ url: URL) throws {
        (self.url, shown) = (url.absoluteString, url.withoutSecrets)
        guard ["postgres://", "postgresql://"].contains(where: self.url.hasPrefix) else {
            throw error(.storeOpen, "A PostgreSQL store needs a URL that starts with postgres://.")
        }
        // What libpq says about a bad URL quotes it, and what it takes for a host or a port may be part of a password.
        let parsed = PQconninfoParse(self.url, nil)
        defer { PQconninfoFree(parsed) }
        let rest = self.url.drop { $0 != "/" }.dropFirst(2)
        let hasStrayAt = rest.prefix { $0 != "?" }.drop { $0 != "@" && $0 != "/" }.dropFirst().contains("@")
        // With no slash before the parameters, libpq takes an @ among them for the end of a user's name.
        let hasLateAt = rest.prefix { $0 != "/" }.drop { $0 != "?" }.contains("@")
        guard parsed != nil, !hasStrayAt, !hasLateAt else {
            throw error(.storeOpen, "The URL is not one that libpq can read. Percent-encode its name and password.")
        }
    }

    /// An error whose message starts with the address.
    func error(_ code: ErrorCode, _ message: String, userInfo: [String: Any] = [:]) -> NSError {
        code.error("\(shown): \(message)", userInfo: userInfo)
    }

    /// The URL overrides the settings before it, and libpq's environment variables fill in what neither gives.
    ///
    /// - Parameter lockTimeout: For how many milliseconds the server may wait for a lock, and so read nothing.
    func connect(lockTimeout: Int) -> OpaquePointer? {
        let waiting = getenv("PGCONNECT_TIMEOUT") == nil ? [("connect_timeout", "10")] : []
        // The system's own settings take hours to notice a host that has vanished.
        let probing = [
            ("keepalives_idle", "30"), ("keepalives_interval", "10"), ("keepalives_count", "3"),
            ("tcp_user_timeout", String(Int32(clamping: lockTimeout + 60_000))),
        ]
        let settings =
            waiting + probing + [
                ("fallback_application_name", ProcessInfo.processInfo.processName), ("dbname", url),
                ("client_encoding", "UTF8"),
            ]
        let (keys, values) = (settings.map { strdup($0.0) }, settings.map { strdup($0.1) })
        defer { for copy in keys + values { free(copy) } }
        return PQconnectdbParams(keys.map { UnsafePointer($0) } + [nil], values.map { UnsafePointer($0) } + [nil], 1)
    }
}
