import CoreData
import OpenCoreDataTestSupport
import Testing

/// Every version must open the PostgreSQL stores that earlier ones wrote, whole.
///
/// The kept store holds what `Format1` describes, and so is compared with the SQLite store of that name.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresFormatTests {
    @Test(arguments: [false, true]) func theKeptStoreOpensWhole(byItsOwnModel: Bool) throws {
        let url = try keptStore()
        let copy = try TemporaryDirectory(copying: Format1.folder)
        defer { withExtendedLifetime(copy) {} }
        let file = copy.file("Store.sqlite")
        let expected = try ChildProcess.tool("export", file.path)
        let found =
            try byItsOwnModel
            ? ChildProcess.tool("export", url.absoluteString)
            : ChildProcess.tool("export", url.absoluteString, "--model", copy.file("Model.xcdatamodel").path)
        #expect(found.status == 0 && found.lines.count { $0.hasPrefix("{") } == Format1.objects.count)
        #expect(found.lines == expected.lines)

        let readOnly = [NSReadOnlyPersistentStoreOption: true]
        let peers = try [url, file].map { try Peer($0, model: Format1.model(), readOnly) }
        #expect(try history(of: peers[0]) == history(of: peers[1]))
        let mine = try #require(peers[0].store.metadata["mine"] as? [String: Any])
        #expect(mine["count"] as? Int == 3 && mine["on"] as? Bool == true)
        #expect(mine["list"] as? [String] == ["a"] && mine["day"] as? Date == .distantPast)
    }

    @Test func theKeptStoreIsSoundAndTakesSaves() throws {
        let peer = try Peer(keptStore(), model: Format1.model())
        try StoreFormatTests.checkSaves(of: peer)
        #expect(try ChildProcess.tool("verify", peer.url.absoluteString).lines == ["Found no problem in 14 objects."])
    }

    @Test func aNewStoreHasTheSameLayout() throws {
        let (kept, new) = (try keptStore(), try TestServer.newURL())
        try Format1.write(to: new)
        #expect(try serverSQL(new, "SELECT z_version FROM z_metadata") == ["2"])
        for query in Self.layoutQueries {
            let expected = try serverSQL(kept, query)
            #expect(!expected.isEmpty, "\(query)")
            #expect(try serverSQL(new, query) == expected)
        }
    }

    @Test func aLongNameEndsInItsHash() throws {
        let model = ModelBuilder().attribute("Item", String(repeating: "a", count: 70), .integer64)
        let peer = try Peer(TestServer.newURL(), model: model.build(), [:])
        let columns = try serverSQL(peer.url, "SELECT attname FROM pg_attribute WHERE attrelid = 'zitem'::regclass")
        #expect(columns.contains("z" + String(repeating: "a", count: 45) + "_ebae4b300c4de593"))
    }

    @Test func aTombstoneHoldsANumberAsItsText() throws {
        let types: [NSAttributeDescription.AttributeType] = [.integer32, .double, .decimal]
        let model = types.enumerated().reduce(ModelBuilder.items) { model, entry in
            model.attribute("Item", "v\(entry.offset)", entry.element) { $0.preservesValueInHistoryOnDeletion = true }
        }
        let peer = try Peer(TestServer.newURL(), model: model.build())
        try peer.context.performAndWait {
            let item = peer.context.add("Item", "a", ["v0": -7, "v1": 0.1, "v2": Decimal(125) / 100])
            try peer.context.save()
            peer.context.delete(item)
            try peer.context.save()
        }
        let columns = types.indices.map { "encode(ztombstone\($0), 'escape')" }.joined(separator: ", ")
        #expect(try serverSQL(peer.url, "SELECT \(columns) FROM achange WHERE zchangetype = 2") == ["-7|0.1|1.25"])
    }

    /// Columns, indexes, sequences and the function, and the values that have a form of our own.
    private static let layoutQueries: [String] = [
        """
        SELECT table_name, column_name, data_type, collation_name, is_nullable, column_default \
        FROM information_schema.columns WHERE table_schema = current_schema() ORDER BY table_name, column_name
        """,
        "SELECT replace(indexdef, schemaname, '') FROM pg_indexes WHERE schemaname = current_schema() ORDER BY 1",
        """
        SELECT sequencename, min_value, max_value, last_value FROM pg_sequences WHERE schemaname = current_schema() \
        ORDER BY 1
        """,
        """
        SELECT proname, pg_get_function_arguments(oid), prosrc FROM pg_proc \
        WHERE pronamespace = current_schema()::regnamespace
        """,
        "SELECT * FROM z_primarykey ORDER BY 1",
        "SELECT ztext, zdate, zdecimal, zflag, zuuid, zuri, md5(zscan) FROM zsample ORDER BY zname",
    ]

    private func history(of peer: Peer) throws -> [[String]] {
        try peer.context.history().map { transaction in
            let changes: [String] = (transaction.changes ?? []).map { change in
                let id = change.changedObjectID.uriRepresentation().path
                let updated = change.updatedProperties?.map(\.name).sorted() ?? []
                return "\(change.changeType) \(id) \(updated) \(change.tombstone ?? [:])"
            }
            return ["\(transaction.author ?? "") \(transaction.contextName ?? "")"] + changes.sorted()
        }
    }

    private func keptStore() throws -> URL { try Self.load(Repository.file("Tests/Stores/PostgresFormat1.sql")) }

    /// Puts a kept store in a new schema.
    static func load(_ dump: URL) throws -> URL {
        let url = try TestServer.newURL()
        let schema = try #require(serverSQL(url, "SHOW search_path").first)
        let statements = try String(contentsOf: dump, encoding: .utf8)
        try serverSQL(url, "CREATE SCHEMA \(schema); \(statements)")
        return url
    }
}
