import CoreData

/// A store in a schema of its own, on the server that `make bench` starts.
final class ServerStore {
    static let address: String? = ProcessInfo.processInfo.environment["COREDATA_TEST_POSTGRES"]

    private let schema: String = "s\(UInt64.random(in: 0 ... .max))"
    let url: URL

    init(records count: Int = 0) throws {
        guard let url = Self.address.flatMap({ [schema] in URL(string: "\($0)&options=-csearch_path%3D\(schema)") })
        else {
            fatalError("COREDATA_TEST_POSTGRES holds no URL. Use make bench.")
        }
        self.url = url
        try Store.withContext(at: url) { _ in }
        guard count > 0 else { return }
        ServerConnection(url).insert((0..<count).map { RawRecord($0) })
        ServerConnection(url).execute("VACUUM ANALYZE ZRECORD")
    }

    deinit { ServerConnection(url).execute("SET client_min_messages = warning; DROP SCHEMA \(schema) CASCADE") }

    var checksum: Int64 { ServerConnection(url).records().reduce(0) { $0 &+ $1.checksum } }
}
