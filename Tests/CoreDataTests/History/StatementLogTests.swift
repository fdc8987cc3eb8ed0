import CoreData
import Testing

@Suite struct StatementLogTests {
    /// In a process of its own, since the setting is read once.
    @Test(arguments: [0, 1, 2]) func statementsAreLoggedAsAsked(level: Int) async {
        let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
            [level = level as Int] in
            setenv("COREDATA_SQL_DEBUG", String(level), 1)
            try Peer.run { peer, context in
                try peer.save("secret\u{1B}[2J\n\u{9B}\u{202E}")
                _ = try context.all("Item")
            }
        }
        let log = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(log.contains(#/CoreData: sql: \[\d+\.\d{3} ms\] INSERT INTO "ZITEM"/#) == (level > 0))
        #expect(log.contains(#/ms\] SELECT .* FROM "ZITEM"/#) == (level > 0))
        #expect(log.contains("secret") == (level > 1))
        #expect(log.split(separator: "\n").allSatisfy { $0.hasPrefix("CoreData: sql: ") })
        #expect(log.unicodeScalars.allSatisfy { $0 == "\n" || (" "..."~").contains($0) })
    }
}
