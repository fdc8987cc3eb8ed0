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
        let rest = self.url.drop { $0 != "/" }.dropFirst(2).prefix { $0 != "?" }
        guard parsed != nil, !rest.drop(while: { $0 != "@" && $0 != "/" }).dropFirst().contains("@") else {
            throw error(.storeOpen, "The URL is not one that libpq can read. Percent-encode its name and password.")
        }
    }

    /// An error whose message starts with the address.
    func error(_ code: ErrorCode, _ message: String, userInfo: [String: Any] = [:]) -> NSError {
        code.error("\(shown): \(message)", userInfo: userInfo)
    }

    /// The URL overrides the settings before it, and libpq's environment variables fill in what neither gives.
    func connect() -> OpaquePointer? {
        let waiting = getenv("PGCONNECT_TIMEOUT") == nil ? [("connect_timeout", "10")] : []
        let settings =
            waiting + [
                ("fallback_application_name", ProcessInfo.processInfo.processName), ("dbname", url),
                ("client_encoding", "UTF8"),
            ]
        let (keys, values) = (settings.map { strdup($0.0) }, settings.map { strdup($0.1) })
        defer { for copy in keys + values { free(copy) } }
        return PQconnectdbParams(keys.map { UnsafePointer($0) } + [nil], values.map { UnsafePointer($0) } + [nil], 1)
    }
}
