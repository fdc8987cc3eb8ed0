import Foundation
import OpenCoreDataCPostgres
import Testing

/// Runs statements through libpq itself, and gives each result of the last with "|" between its columns.
@discardableResult func serverSQL(_ url: URL, _ statements: String) throws -> [String] {
    let connection = PQconnectdb(url.absoluteString)
    defer { PQfinish(connection) }
    let result = PQexec(connection, statements)
    defer { PQclear(result) }
    let succeeded = [PGRES_COMMAND_OK, PGRES_TUPLES_OK].contains(PQresultStatus(result))
    try #require(succeeded, "\(String(cString: PQerrorMessage(connection)))")
    return (0..<PQntuples(result)).map { row in
        (0..<PQnfields(result)).map { String(cString: PQgetvalue(result, row, $0)) }.joined(separator: "|")
    }
}

extension URL {
    /// The same server, with some of libpq's parameters changed. Nil removes one.
    func setting(_ parameters: [String: String?]) throws -> URL {
        var parts = try #require(URLComponents(url: self, resolvingAgainstBaseURL: false))
        let kept = (parts.percentEncodedQueryItems ?? []).filter { parameters[$0.name] == nil }
        parts.percentEncodedQueryItems =
            kept
            + parameters.compactMap { name, value in
                value.map {
                    URLQueryItem(name: name, value: $0.addingPercentEncoding(withAllowedCharacters: .alphanumerics))
                }
            }
        return try #require(parts.url)
    }
}

/// A name for a role, a schema or a database that no other test uses.
func uniqueName() -> String { "n" + UUID().uuidString.lowercased().filter { $0 != "-" } }
