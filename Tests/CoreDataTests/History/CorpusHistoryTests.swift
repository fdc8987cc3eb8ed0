import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set")) struct CorpusHistoryTests {
    private static let definitions: String = """
        SELECT replace(sql, '"', '') FROM sqlite_master WHERE tbl_name GLOB 'A*' ORDER BY name
        """

    @Test func everyStoreWithHistoryReadsAsItsTablesSay() throws {
        var ownDefinitions: [String] = []
        try Peer.run { peer, _ in ownDefinitions = try plainSQL(peer.url, Self.definitions) }
        var counts: [Int] = []
        for entry in try Corpus.entries("store") {
            let directory = try TemporaryDirectory()
            let url = try Corpus.copyStore(entry.url, into: directory)
            let definitions = try plainSQL(url, Self.definitions)
            guard !definitions.isEmpty else { continue }
            #expect(definitions == ownDefinitions, "\(entry)")
            let store = try CorpusStore(entry, in: TemporaryDirectory())
            let transactions = try store.open { try $0.history() }
            let changes = transactions.flatMap { $0.changes ?? [] }
            counts.append(changes.count)
            let expected = try plainSQL(
                url,
                """
                SELECT c.Z_PK, ZTRANSACTIONID, ZCHANGETYPE, '/' || Z_NAME || '/p' || ZENTITYPK, b.ZNAME, p.ZNAME,
                CAST(ZTIMESTAMP AS INTEGER)
                FROM ACHANGE c JOIN Z_PRIMARYKEY e ON e.Z_ENT = ZENTITY JOIN ATRANSACTION t ON t.Z_PK = ZTRANSACTIONID
                JOIN ATRANSACTIONSTRING b ON b.Z_PK = ZBUNDLEIDTS JOIN ATRANSACTIONSTRING p ON p.Z_PK = ZPROCESSIDTS
                ORDER BY c.Z_PK
                """)
            let actual = try changes.map { change in
                let transaction = try #require(change.transaction)
                let fields: [Any] = [
                    change.changeID, transaction.transactionNumber, change.changeType.rawValue,
                    change.changedObjectID.uriRepresentation().path, transaction.bundleID, transaction.processID,
                    Int(transaction.timestamp.timeIntervalSinceReferenceDate),
                ]
                return fields.map { "\($0)" }.joined(separator: "|")
            }
            #expect(actual == expected, "\(entry)")
            try store.open { context in
                var editor = CorpusEditor(context: context, expected: try CorpusStore.contents(of: context))
                try #require(try editor.insert())
                let added = try context.history(after: transactions.last?.token)
                #expect(added.first?.transactionNumber == Int64(transactions.count + 1), "\(entry)")
                #expect(added.first?.changes?.first?.changeID == Int64(changes.count + 1), "\(entry)")
            }
        }
        #expect(counts.contains(5468))
    }
}
