import CoreData
import Testing

@Suite struct DictionaryFetchTests {
    private func rows(
        _ store: FetchFixture, _ properties: [Any], _ configure: (NSFetchRequest<NSDictionary>) -> Void = { _ in }
    ) throws -> [[String: Any]] {
        let request = NSFetchRequest<NSDictionary>(entityName: "Item")
        (request.resultType, request.propertiesToFetch) = (.dictionaryResultType, properties)
        configure(request)
        let rows = try store.context.fetch(request)
        try #expect(store.context.count(for: request) == rows.count)
        return try #require(rows as? [[String: Any]])
    }

    private func column(_ name: String, _ format: String, _ type: NSAttributeType) -> NSExpressionDescription {
        let description = NSExpressionDescription()
        (description.name, description.expression) = (name, NSExpression(format: format))
        description.expressionResultType = type
        return description
    }

    @Test(arguments: GraphStack.types) func columnsComeFromSavedRows(type: String) throws {
        try FetchFixture.run(type) { store in
            let item = try #require(store.fetch("Book").first)
            item.setValue("unsaved", forKey: "name")
            let columns: [Any] = [
                "name", "shelf", "shelf.name", "note", column("id", "SELF", .objectIDAttributeType),
                column("twice", "weight * 2", .integer32AttributeType),
                column("tags", "tags.@count", .integer64AttributeType),
            ]
            let row = try #require(rows(store, columns) { ($0.fetchOffset, $0.fetchLimit) = (3, 1) }.first)
            #expect(row.keys.sorted() == ["id", "name", "shelf", "shelf.name", "tags", "twice"])
            #expect(row["name"] as? String == "item 4" && row["shelf.name"] as? String == "shelf 1")
            #expect(row["id"] as? NSManagedObjectID == item.objectID)
            #expect(row["shelf"] as? NSManagedObjectID == item.objectIDs(forRelationshipNamed: "shelf").first)
            #expect(row["twice"] as? Int == 4 && row["tags"] as? Int == 1)
        }
    }

    @Test(arguments: GraphStack.types) func distinctRowsAreCutAfterMerging(type: String) throws {
        try FetchFixture.run(type) { store in
            func ranks(sortedBy key: String) throws -> [Int?] {
                try rows(store, ["rank"]) {
                    ($0.returnsDistinctResults, $0.fetchLimit) = (true, 2)
                    $0.sortDescriptors = [NSSortDescriptor(key: key, ascending: false)]
                }.map { $0["rank"] as? Int }
            }
            try #expect(ranks(sortedBy: "rank") == [2, 1])
            try #expect(ranks(sortedBy: "serial") == [0, 2])
        }
    }

    @Test(arguments: GraphStack.types) func aggregatesReduceAllMatches(type: String) throws {
        let columns = [
            column("count", "count:(serial)", .integer64AttributeType),
            column("sum", "sum:(price)", .decimalAttributeType),
            column("mean", "average:(serial)", .doubleAttributeType), column("last", "max:(date)", .dateAttributeType),
            column("first", "min:(name)", .stringAttributeType), column("weight", "@sum.weight", .doubleAttributeType),
        ]
        try FetchFixture.run(type) { store in
            let all = try #require(rows(store, columns).first)
            #expect(all["count"] as? Int == 12 && all["mean"] as? Double == 6.5 && all["weight"] as? Double == 39)
            #expect((all["sum"] as? NSDecimalNumber)?.stringValue == "7.8")
            #expect(all["sum"] as? Decimal == Decimal(string: "7.8"))
            #expect(all["last"] as? Date == Date(timeIntervalSinceReferenceDate: 12))
            #expect(all["first"] as? String == "item 1")
            let none = try rows(store, columns) { $0.predicate = NSPredicate(value: false) }
            #expect(none.map { $0.keys.sorted() } == [["count", "sum", "weight"]])
            let odd = try rows(store, columns) {
                $0.predicate = NSPredicate { object, _ in ((object as? NSManagedObject)?.graphSerial ?? 0) % 2 == 1 }
            }
            #expect(odd.map { $0["mean"] as? Double } == [6])
        }
    }

    @Test(arguments: GraphStack.types, ["$total > 22", "total > 22", "sum:(serial) > 22"])
    func groupsAreFilteredAndSorted(type: String, having: String) throws {
        try FetchFixture.run(type) { store in
            let groups = try rows(store, ["shelf.name", column("total", "sum:(serial)", .integer64AttributeType)]) {
                ($0.propertiesToGroupBy, $0.havingPredicate) = (["shelf"], NSPredicate(format: having))
                $0.sortDescriptors = [NSSortDescriptor(key: "total", ascending: true)]
            }
            #expect(groups.map { $0["shelf.name"] as? String } == ["shelf 2", "shelf 0"])
            #expect(groups.map { $0["total"] as? Int } == [26, 30])
        }
    }

    @Test(arguments: GraphStack.types) func meaninglessRequestsThrow(type: String) throws {
        try FetchFixture.run(type) { store in
            #expect(
                FetchFixture.failure { try rows(store, ["name"]) { $0.propertiesToGroupBy = ["rank"] } }.contains(
                    "\"name\""))
            #expect(FetchFixture.failure { try rows(store, ["scratch"]) }.contains("Item.scratch"))
            #expect(FetchFixture.failure { try rows(store, ["tags"]) }.contains("Item.tags"))
            #expect(FetchFixture.failure { try rows(store, ["rnak"]) }.contains("\"rank\""))
            #expect(
                FetchFixture.failure { try store.fetch { $0.propertiesToGroupBy = ["rank"] } }.contains("dictionary"))
        }
    }
}
