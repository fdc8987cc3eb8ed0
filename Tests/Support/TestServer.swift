import Foundation

/// The PostgreSQL server that `make test` starts. Without one, the tests that need it are left out.
package enum TestServer {
    private static let address: String? = ProcessInfo.processInfo.environment["COREDATA_TEST_POSTGRES"]

    package static var isRunning: Bool { address != nil }

    /// The folder of its socket.
    package static var folder: String? {
        address.flatMap { URLComponents(string: $0)?.queryItems?.first { $0.name == "host" }?.value }
    }

    /// A place where there is no store yet.
    ///
    /// - Parameter folder: The folder of another server's socket.
    package static func newURL(inFolder folder: String? = nil) throws -> URL {
        let base = folder.map { "postgres:///postgres?host=\($0)&port=5432&user=tests" } ?? address
        let schema = "s" + UUID().uuidString.lowercased().filter { $0 != "-" }
        guard let url = base.flatMap({ URL(string: "\($0)&options=-csearch_path%3D\(schema)") }) else {
            throw CocoaError(.featureUnsupported)
        }
        return url
    }
}
