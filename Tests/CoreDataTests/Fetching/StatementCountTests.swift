import CoreData
import OpenCoreDataSQL
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSQLite

/// What speed rests on, in terms that need no clock.
struct StatementCountTests {
    private let trace: StatementTrace = StatementTrace()
    private let directory: TemporaryDirectory
    private let context: NSManagedObjectContext = NSManagedObjectContext(concurrencyType: .confinementConcurrencyType)

    private var url: URL { directory.file("Store.sqlite") }

    init() throws {
        directory = try TemporaryDirectory()
        let model = ModelBuilder.items.entity("Item") { entity in
            entity.indexes =
                entity.attributesByName["rank"].map {
                    [NSFetchIndexDescription(name: "byRank", elements: [.init(property: $0, collationType: .binary)])]
                } ?? []
        }
        context.persistentStoreCoordinator = NSPersistentStoreCoordinator(managedObjectModel: model.build())
        try context.persistentStoreCoordinator?.addPersistentStore(type: .sqlite, at: url, options: trace.options())
    }

    @Test func aSaveInsertsSixtyFourRowsToAStatement() throws {
        for rank in 0..<640 { context.add("Item", "new", ["rank": rank]) }
        let statements = try trace.statements { try context.save() }
        let verbs = statements.map { $0.prefix { $0 != " " } }.filter { $0 != "PRAGMA" }
        // The second SELECT looks for triggers.
        #expect(verbs == ["BEGIN", "SELECT", "UPDATE", "SELECT"] + Array(repeating: "INSERT", count: 10) + ["COMMIT"])
    }

    @Test func aSaveWritesOnlyTheChangedColumnsAndReadsNothing() throws {
        try addItems()
        let items = try context.all("Item")
        for item in items.prefix(30) { item["rank"] = -1 }
        for item in items.suffix(20) { item["name"] = item["name"] }
        let statements = try trace.statements { try context.save() }
        let updates = statements.filter { $0.hasPrefix("UPDATE") }
        #expect(updates.count == 30 && Set(updates).count == 1 && !updates[0].contains("ZNAME"))
        #expect(!statements.contains { $0.hasPrefix("SELECT") })
    }

    @Test func aBatchThatReportsNoIDsIsOneStatementOnTheIndex() throws {
        try addItems()
        let update = NSBatchUpdateRequest(entityName: "Item")
        (update.predicate, update.propertiesToUpdate) = (NSPredicate(format: "rank < 30"), ["name": "low"])
        update.resultType = .updatedObjectsCountResultType
        let delete = NSBatchDeleteRequest(fetchRequest: NSFetchRequest(entityName: "Item"))
        delete.fetchRequest.predicate = NSPredicate(format: "rank >= 25 AND rank < 95")
        delete.resultType = .resultTypeCount
        let statements = try trace.statements { () throws in
            #expect((try context.execute(update) as? NSBatchUpdateResult)?.result as? Int == 30)
            #expect((try context.execute(delete) as? NSBatchDeleteResult)?.result as? Int == 70)
        }
        let onItems = statements.filter { $0.contains("ZRANK") }
        #expect(onItems.map { $0.prefix(6) } == ["UPDATE", "DELETE"])
        #expect(try onItems.allSatisfy { try plan(of: $0).contains("byRank") })
        #expect(
            try context.all("Item", by: "rank").labels == Array(repeating: "low", count: 25)
                + Array(repeating: "new", count: 5))
    }

    @Test func aBatchedFetchReadsItsKeysFromTheIndexAlone() throws {
        try addItems()
        let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
        (request.sortDescriptors, request.fetchBatchSize) = ([NSSortDescriptor(key: "rank", ascending: false)], 10)
        let statements = try trace.statements(startingWith: "SELECT") { () throws in
            #expect(try context.fetch(request).first?["rank"] as? Int == 99)
        }
        let plan = try plan(of: #require(statements.first))
        #expect(statements.count == 2 && plan.contains("COVERING INDEX"), "\(plan)")
        // Only runs of ties are sorted, which the plan calls a part of the ORDER BY.
        #expect(!plan.contains("TEMP B-TREE FOR ORDER BY"), "\(plan)")
    }

    private func addItems() throws { try context.batchInsert((0..<100).map { ["name": "new", "rank": $0] }) }

    private func plan(of statement: String) throws -> String {
        try SQLiteConnection(url, access: .readOnly, options: SQLiteOptions())
            .values(SQL(verbatim: "EXPLAIN QUERY PLAN " + statement), as: [.text, .text, .text, .text])
            .map { "\($0[3])" }.joined(separator: "\n")
    }
}
