import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct ObjectFetchTests {
    @Test(arguments: GraphStack.types) func windowsAndSubentities(type: String) throws {
        try FetchFixture.run(type) { store in
            try #expect(store.serials { ($0.fetchOffset, $0.fetchLimit) = (2, 3) } == [3, 4, 5])
            try #expect(store.serials { $0.fetchOffset = 10 } == [11, 12])
            try #expect(store.serials { $0.includesSubentities = false } == [1, 2, 3, 5, 6, 7, 9, 10, 11])
            try #expect(store.fetch("Book").map(\.graphSerial) == [4, 8, 12])
            store.insert("Item", ["serial": 13])
            try #expect(store.serials { ($0.fetchOffset, $0.fetchLimit) = (11, .max) } == [12, 13])
            try #expect(store.serials { ($0.fetchOffset, $0.fetchLimit) = (.max, .max) } == [])
            try #expect(store.serials { ($0.fetchOffset, $0.fetchBatchSize) = (11, .max) } == [12, 13])
            try #expect(store.serials { ($0.fetchOffset, $0.includesPendingChanges) = (11, false) } == [12])
        }
    }

    @Test(arguments: GraphStack.types) func resultsCastAsAppsCastThem(type: String) throws {
        try FetchFixture.run(type) { store in
            let request = NSFetchRequest<NSFetchRequestResult>(entityName: "Shelf")
            let shelves = try #require(store.context.fetch(request) as? [GraphShelf])
            #expect(shelves.map(\.graphSerial) == [0, 1, 2])
            try #expect(store.context.fetch(NSFetchRequest<GraphShelf>(entityName: "Shelf")) == shelves)
            request.resultType = .managedObjectIDResultType
            try #expect(store.context.fetch(request) as? [NSManagedObjectID] == shelves.map(\.objectID))
            request.resultType = .countResultType
            try #expect(store.context.fetch(request) as? [Int] == [3])
            request.resultType = .dictionaryResultType
            let rows = try #require(store.context.fetch(request) as? [[String: Any]])
            #expect(rows.map { $0["name"] as? String } == ["shelf 0", "shelf 1", "shelf 2"])
            #expect(rows.map { $0["serial"] as? Int } == [0, 1, 2])
            #expect(rows.allSatisfy { $0["rank"] == nil })
            request.propertiesToFetch = ["name"]
            try #expect((store.context.fetch(request) as? [[String: String]])?.first == ["name": "shelf 0"])
        }
    }

    @Test(arguments: GraphStack.types) func executeUsesTheContextWhoseBlockIsRunning(type: String) throws {
        let request = NSFetchRequest<NSManagedObject>(entityName: "Book")
        try FetchFixture.run(type) { store in try #expect(request.execute() == store.fetch("Book")) }
        expectError(NSCoreDataError, "needs a context") { try request.execute() }
    }

    @Test(arguments: GraphStack.types) func objectsAnswerWhatStoresCannot(type: String) throws {
        try FetchFixture.run(type) { store in
            let isEven = NSPredicate { object, _ in (object as? NSManagedObject)?.graphSerial.isMultiple(of: 2) == true
            }
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            request.predicate = NSCompoundPredicate(andPredicateWithSubpredicates: [
                isEven, NSPredicate(format: "rank > 0"),
            ])
            (request.fetchOffset, request.fetchLimit) = (1, 2)
            try #expect(store.context.fetch(request).map(\.graphSerial) == [4, 8])
            try #expect(store.context.count(for: request) == 2)

            let items = try store.fetch()
            items[2].setValue("b", forKey: "scratch")
            items[6].setValue("a", forKey: "scratch")
            items[4].setValue(["x"], forKey: "extra")
            try #expect(store.serials(where: "scratch != nil") == [3, 7])
            try #expect(store.serials(where: "scratch == 'a' OR serial == 1") == [1, 7])
            try #expect(store.serials(where: "extra == %@", ["x"]) == [5])
            try #expect(
                store.serials { $0.sortDescriptors = [NSSortDescriptor(key: "scratch", ascending: false)] }.prefix(4)
                    == [3, 7, 1, 2])
            let byLength = NSSortDescriptor(key: "name", ascending: false) {
                NSNumber(value: ($0 as? String)?.count ?? 0).compare(NSNumber(value: ($1 as? String)?.count ?? 0))
            }
            let byRank = NSSortDescriptor(key: "rank", ascending: true)
            try #expect(
                store.serials { ($0.sortDescriptors, $0.fetchLimit) = ([byLength, byRank], 4) } == [12, 10, 11, 3])
        }
    }

    @Test(arguments: GraphStack.types) func errorsNameTheCause(type: String) throws {
        try FetchFixture.run(type) { store in
            func failure(_ configure: (NSFetchRequest<NSManagedObject>) -> Void) -> String {
                FetchFixture.failure { try store.serials(configure) }
            }
            #expect(FetchFixture.failure { try store.fetch("Shelv") }.contains("\"Shelf\""))
            #expect(failure { $0.predicate = NSPredicate(format: "shelf.nmae == 'a'") }.contains("\"name\""))
            #expect(failure { $0.sortDescriptors = [.init(key: "wieght", ascending: true)] }.contains("\"weight\""))
            #expect(failure { $0.relationshipKeyPathsForPrefetching = ["tag"] }.contains("\"tags\""))
            #expect(failure { $0.predicate = NSPredicate(format: "tags.name == 'a'") }.contains("Item.tags"))
            #expect(failure { $0.predicate = NSPredicate(format: "rank == $wanted") }.contains("$wanted"))
            #expect(failure { $0.predicate = NSPredicate(format: "name MATCHES '('") }.contains("regular expression"))
            #expect(failure { $0.fetchLimit = -1 }.contains("negative"))
            #expect(failure { $0.resultType = .countResultType }.contains("result type"))
            let mistyped = failure { $0.predicate = NSPredicate(format: "date == 'secret'") }
            #expect(mistyped.contains("Item.date") && !mistyped.contains("secret"))
        }
    }

    @Test(arguments: GraphStack.types) func textStaysText(type: String) throws {
        let texts = [
            "'; DROP TABLE ZITEM; --", "\" OR 1=1", "%", "_", "?1", "%@", "\\", "a\0b", "a\0c", "$x", "1e2", "100",
        ]
        try FetchFixture.run(type) { store in
            for (index, text) in texts.enumerated() { store.insert("Item", ["serial": 100 + index, "note": text]) }
            for _ in ["unsaved", "saved"] {
                for (index, text) in texts.enumerated() {
                    try #expect(store.serials(where: "note == %@", text) == [100 + index])
                    try #expect(store.serials(where: "note IN %@", [text, "other"]) == [100 + index])
                    try #expect(
                        store.serials(where: "note BEGINSWITH %@ AND note ENDSWITH %@", text, text) == [100 + index])
                }
                try store.context.save()
            }
        }
    }

    @Test(arguments: GraphStack.types) func anEmptySumKeepsItsType(type: String) throws {
        try FetchFixture.run(type) { store in
            store.insert("Item", ["serial": 13])
            try #expect(store.serials(where: "(parts.@sum.weight + 1) / 2 == 0.5") == Array(1...13))
            try #expect(store.serials(where: "(parts.@sum.price + 1) / 2 == 0.5") == Array(1...13))
            try #expect(store.serials(where: "TERNARY(serial > 0, 1, weight) / 2 == 0.5") == Array(1...13))
        }
    }

    @Test(arguments: GraphStack.types) func aPermanentIDFixesAnObjectsPlace(type: String) throws {
        try FetchFixture.run(type) { store in
            let objects = (13...15).map { store.insert("Item", ["serial": $0]) }
            try store.context.obtainPermanentIDs(for: [objects[2]])
            try #expect(store.serials(where: "serial > 11") == [12, 15, 13, 14])
            try store.context.save()
            try #expect(store.serials(where: "serial > 11") == [12, 15, 13, 14])
        }
    }

    @Test(arguments: GraphStack.types) func aRefetchedFaultDropsWhatWasPrefetchedForIt(type: String) throws {
        try FetchFixture.run(type) { store in
            let item = try #require(store.fetch { $0.relationshipKeyPathsForPrefetching = ["shelf"] }.first)
            try store.stack.withContext { other in
                other.object(with: item.objectID).setValue(nil, forKey: "shelf")
                try other.save()
            }
            try #expect(store.fetch { $0.predicate = NSPredicate(format: "shelf == nil") } == [item])
            #expect(item.value(forKey: "shelf") == nil)
        }
    }

    @Test(arguments: GraphStack.types) func refetchingRefreshesOnlyOnRequest(type: String) throws {
        try FetchFixture.run(type) { store in
            let items = try store.fetch { ($0.fetchLimit, $0.returnsObjectsAsFaults) = (2, false) }
            items[1].setValue("unsaved", forKey: "note")
            for (rank, batchSize) in [(7, 0), (8, 5)] {
                try store.stack.withContext { other in
                    for item in items { other.object(with: item.objectID).setValue(rank, forKey: "rank") }
                    try other.save()
                }
                _ = try store.fetch { $0.fetchBatchSize = batchSize }
                #expect(items.allSatisfy { $0.value(forKey: "rank") as? Int != rank })
                _ = try store.fetch { ($0.fetchBatchSize, $0.shouldRefreshRefetchedObjects) = (batchSize, true) }
                #expect(items.allSatisfy { $0.value(forKey: "rank") as? Int == rank })
                #expect(items[1].value(forKey: "note") as? String == "unsaved")
            }
        }
    }

    @Test(arguments: GraphStack.types) func predicatesMayBeLargeOrDeep(type: String) throws {
        let tests = (0..<1500).map { NSPredicate(format: "serial == %@", 11 + $0) }
        let nested = tests.dropFirst().reduce(tests[0]) { NSCompoundPredicate(orPredicateWithSubpredicates: [$0, $1]) }
        try FetchFixture.run(type) { store in
            store.insert("Item", ["serial": 13])
            try #expect(store.serials(where: "serial IN %@", Array(11..<40_000)) == [11, 12, 13])
            for predicate in [NSCompoundPredicate(orPredicateWithSubpredicates: tests), nested] {
                try #expect(store.serials { $0.predicate = predicate } == [11, 12, 13])
            }
        }
    }

    @Test(arguments: GraphStack.types) func savingOddValuesChangesNoResult(type: String) throws {
        let formats = [
            "weight == nil", "weight > 6", "NOT weight > 6", "weight != 1", "weight == 0", "weight IN {0, 1}",
            "shelf.items.@max.weight > 6", "weight * 0 == 0", "favorite == nil", "favorite.name == nil",
            "favorite.tags.@count == 0",
        ]
        try FetchFixture.run(type) { store in
            let (shelf, item) = try (#require(store.fetch("Shelf").first), #require(store.fetch().first))
            shelf.setValue(item, forKey: "favorite")
            try store.context.save()
            store.context.delete(item)
            for (index, weight) in [Double.nan, .infinity, -.infinity, -0.0].enumerated() {
                store.insert("Item", ["serial": 13 + index, "weight": weight, "shelf": try store.fetch("Shelf")[2]])
            }
            func results() throws -> [[Int]] {
                try formats.map { format in
                    try store.fetch(format.hasPrefix("favorite") ? "Shelf" : "Item") {
                        $0.predicate = NSPredicate(format: format)
                        $0.sortDescriptors = [NSSortDescriptor(key: "weight", ascending: true)]
                    }.map(\.graphSerial)
                }
            }
            let unsaved = try results()
            #expect(unsaved[1] == [14])
            try store.context.save()
            try #expect(results() == unsaved)
        }
    }

    @Test(arguments: GraphStack.types) func countsOfNewObjectsRespectTheWindow(type: String) throws {
        try FetchFixture.run(type) { store in
            for serial in 13...15 { store.insert("Item", ["serial": serial]) }
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            for (offset, limit, count) in [(0, 0, 15), (2, 3, 3), (11, 9, 4), (14, .max, 1), (.max, 1, 0)] {
                (request.fetchOffset, request.fetchLimit) = (offset, limit)
                try #expect(store.context.count(for: request) == count)
            }
        }
    }
}
