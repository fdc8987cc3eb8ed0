import CoreData
import OpenCoreDataTestSupport
import Testing

/// A large save inserts many rows with each statement, and without SQLite's journal for that statement.
@Suite struct LargeSaveTests {
    private func addItems(to context: NSManagedObjectContext) {
        for rank in 0..<600 { context.add("Item", "i\(rank)", ["rank": rank]) }
    }

    @Test func aFailureInTheMiddleOfAStatementLeavesNothing() throws {
        try Peer.run(.items, [:]) { peer, context in
            try plainSQL(peer.url, "CREATE UNIQUE INDEX mine ON ZITEM (ZRANK % 300)")
            addItems(to: context)
            #expect(try context.failedSave().localizedDescription.contains("mine"))
            #expect(try plainSQL(peer.url, "SELECT count(*) FROM ZITEM") == ["0"])
        }
    }

    @Test func aTriggerKeepsItsOwnConflictClause() throws {
        try Peer.run(.items, [:]) { peer, context in
            try plainSQL(
                peer.url, "CREATE TABLE seen (rank INTEGER PRIMARY KEY)",
                "CREATE TRIGGER mine AFTER INSERT ON ZITEM BEGIN INSERT OR IGNORE INTO seen VALUES (NEW.ZRANK % 7); END"
            )
            addItems(to: context)
            try context.save()
            #expect(try plainSQL(peer.url, "SELECT count(*) FROM ZITEM", "SELECT count(*) FROM seen") == ["600", "7"])
        }
    }

    @Test func lookUpsThatShareAStatementGetTheirOwnAnswers() throws {
        try Peer.run(.items.entity("Gift", parent: "Item"), [:]) { _, context in
            for (index, name) in ["a", "b", "c", "d"].enumerated() {
                context.add(name == "c" ? "Gift" : "Item", name, ["rank": min(index, 1)])
            }
            try context.save()
            func found(_ format: String, offset: Int = 0, limit: Int = 0, includesGifts: Bool = true) throws -> String {
                let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
                (request.predicate, request.includesSubentities) = (NSPredicate(format: format), includesGifts)
                (request.fetchOffset, request.fetchLimit) = (offset, limit)
                return try context.fetch(request).labels.joined()
            }
            #expect(
                try [found("rank == 0"), found("rank == 1"), found("rank == 1.5"), found("rank != 1")] == [
                    "a", "bcd", "", "a",
                ])
            #expect(
                try [
                    found("rank == 1", limit: 1), found("rank == 1", offset: 1, limit: 1),
                    found("rank == 1", includesGifts: false),
                ] == ["b", "c", "bd"])
            #expect(try [found("name == 'a'"), found("name == 'B'"), found("name ==[c] 'B'")] == ["a", "", "b"])
        }
    }
}
