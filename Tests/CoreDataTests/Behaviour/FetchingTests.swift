import CoreData
import Testing

extension Behaviour {
    @Suite struct Fetching {
        @Test(
            "Nil is unknown in SQL, and a value in memory", arguments: StoreKind.everyWay,
            DataState.allCases)
        func nilComparisons(kind: StoreKind, state: DataState) throws {
            try kind.run(.items) { scene in
                for name in ["a", "b", nil] { scene.context.add("Item", name) }
                try scene.bring(to: state)
                for format in ["name != 'a'", "NOT name IN {'a'}"] {
                    let found = try scene.context.all("Item", where: format).labels
                    #expect(found == (kind.type == .inMemory ? ["nil", "b"] : ["b"]))
                    let evaluated = try scene.context.all("Item").filter {
                        NSPredicate(format: format).evaluate(with: $0)
                    }
                    #expect(evaluated.labels == ["nil", "b"])
                }
            }
        }

        @Test("NONE and ANY over a to-many", arguments: StoreKind.everyWay, DataState.allCases)
        func quantifiers(kind: StoreKind, state: DataState) throws {
            try kind.run(ModelBuilder().link(.init("Post", "tags", .many), .init("Tag", "posts", .many))) { scene in
                let (x, y) = (scene.context.add("Tag", "x"), scene.context.add("Tag", "y"))
                for (name, tags) in ["x": [x], "xy": [x, y], "y": [y], "": []] {
                    scene.context.add("Post", name, ["tags": Set(tags)])
                }
                try scene.bring(to: state)
                #expect(try scene.context.all("Post", where: "NONE tags.name == 'x'").labels == ["", "y"])
                #expect(try scene.context.all("Post", where: "NOT (ANY tags.name == 'x')").labels == ["", "y"])
                #expect(try scene.context.all("Post", where: "ANY tags.name IN {'x','y'}").labels == ["x", "xy", "y"])
            }
        }

        @Test(
            "IN takes 300,000 values, or none", arguments: StoreKind.sample, [DataState.unsaved, .saved])
        func longLists(kind: StoreKind, state: DataState) throws {
            try kind.run(.items) { scene in
                for rank in [0, 999, 32_767, 299_999, 300_000] { scene.context.add("Item", "\(rank)", ["rank": rank]) }
                try scene.bring(to: state)
                let found = try scene.context.all("Item", where: "rank IN %@", Array(0..<300_000), by: "rank")
                #expect(found.labels == ["0", "999", "32767", "299999"])
                #expect(try scene.context.all("Item", where: "rank IN %@", [Int]()).isEmpty)
            }
        }

        @Test("SQL's wildcards are ordinary text", arguments: StoreKind.everyWay, DataState.allCases)
        func wildcards(kind: StoreKind, state: DataState) throws {
            try expectMatches(
                among: ["50%", "505", "a_b", "axb", "a*b"], kind, state,
                [
                    "CONTAINS '%'": ["50%"], "CONTAINS '_'": ["a_b"], "CONTAINS '*'": ["a*b"], "CONTAINS ''": [],
                    "LIKE 'a?b'": ["a*b", "a_b", "axb"],
                ])
        }

        @Test("Case and accents fold beyond ASCII", arguments: StoreKind.everyWay, DataState.allCases)
        func folding(kind: StoreKind, state: DataState) throws {
            try expectMatches(
                among: ["Москва", "á", "Á", "a"], kind, state,
                [
                    "BEGINSWITH[c] 'мос'": ["Москва"], "CONTAINS[c] 'á'": ["Á", "á"],
                    "CONTAINS[cd] 'a'": ["a", "Á", "á"],
                ])
        }

        @Test("Aggregates and NOT CONTAINS SELF agree", arguments: StoreKind.everyWay, DataState.allCases)
        func aggregates(kind: StoreKind, state: DataState) throws {
            try kind.run(.items) { scene in
                for rank in [1, 2, 6] { scene.context.add("Item", "\(rank)", ["rank": rank]) }
                try scene.bring(to: state)
                let excluded = try scene.context.all("Item", where: "rank == 2")
                #expect(try scene.context.all("Item", where: "NOT (%@ CONTAINS SELF)", excluded).labels == ["1", "6"])
                try scene.context.save()
                for (function, result) in ["sum:": 9, "min:": 1, "max:": 6, "average:": 3, "count:": 3] {
                    #expect(try scene.context.aggregate(function, of: "rank") as? Int == result)
                }
            }
        }

        @Test("Unsaved changes are merged before the window is cut", arguments: StoreKind.everyWay)
        func window(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let items = (1...10).map { scene.context.add("Item", "\($0)", ["rank": $0]) }
                try scene.context.save()
                scene.context.delete(items[1])
                scene.context.add("Item", "0", ["rank": 0])
                items[2]["rank"] = 30
                let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
                request.sortDescriptors = [NSSortDescriptor(key: "rank", ascending: true)]
                (request.fetchOffset, request.fetchLimit) = (2, 3)
                #expect(try scene.context.fetch(request).labels == ["4", "5", "6"])
            }
        }

        @Test("Counts see unsaved changes, and dictionaries do not", arguments: StoreKind.everyWay)
        func counts(kind: StoreKind) throws {
            try kind.run(.items) { scene in
                let items = (1...5).map { scene.context.add("Item", "\($0)") }
                try scene.context.save()
                for name in ["6", "7"] { scene.context.add("Item", name) }
                scene.context.delete(items[0])
                let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
                #expect(try scene.context.count(for: request) == 6)
                request.resultType = .dictionaryResultType
                #expect(try scene.context.fetch(request).count == 5)
                (request.resultType, request.includesPendingChanges) = (.managedObjectResultType, false)
                #expect(try scene.context.fetch(request).count == 5)
            }
        }

        @Test(arguments: StoreKind.everyWay) func templatesAreFilledIn(kind: StoreKind) throws {
            let model = ModelBuilder.items.build()
            let template = NSFetchRequest<any NSFetchRequestResult>()
            template.entity = model.entitiesByName["Item"]
            template.predicate = NSPredicate(format: "rank > $LEAST")
            model.setFetchRequestTemplate(template, forName: "above")
            let scene = try Scene(kind, model: model)
            let request = try #require(
                model.fetchRequestFromTemplate(withName: "above", substitutionVariables: ["LEAST": 1]))
            try scene.context.performAndWait {
                for rank in 1...2 { scene.context.add("Item", "\(rank)", ["rank": rank]) }
                let found = try request.execute()
                #expect(found.labels == ["2"])
            }
        }

        @Test(arguments: StoreKind.everyWay, [false, true])
        func aFetchedPropertyIsKeptUntilARefresh(kind: StoreKind, mergesChanges: Bool) throws {
            let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
            request.predicate = NSPredicate(format: "rank > $FETCH_SOURCE.rank")
            request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
            let property = NSFetchedPropertyDescription()
            (property.name, property.fetchRequest) = ("betters", request)
            try kind.run(.items.entity("Item") { $0.properties.append(property) }) { scene in
                let item = scene.context.add("Item", "a", ["rank": 1])
                scene.context.add("Item", "b", ["rank": 2])
                #expect((item["betters"] as? [NSManagedObject])?.labels == ["b"])
                scene.context.add("Item", "c", ["rank": 3])
                try scene.context.save()
                #expect((item["betters"] as? [NSManagedObject])?.labels == ["b"])
                scene.context.refresh(item, mergeChanges: mergesChanges)
                #expect((item["betters"] as? [NSManagedObject])?.labels == ["b", "c"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func unknownNamesSuggestTheNearest(kind: StoreKind) throws {
            try kind.run(.items) { scene throws in
                let context = scene.context
                #expect(try cocoaError { try context.all("Iten") }.localizedDescription.contains("\"Item\""))
                #expect(
                    try cocoaError { try context.all("Item", where: "rnak > 1") }.localizedDescription.contains(
                        "\"rank\""))
                #expect(
                    try cocoaError { try context.all("Item", by: "nmae") }.localizedDescription.contains("\"name\""))
                #expect(
                    try cocoaError { try context.all("Item", where: "rank > > 1") }.localizedDescription.contains("8"))
            }
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func aPredicateCanNestDeeperThanSQLiteParses(kind: StoreKind, state: DataState) throws {
            let nested = (100..<140).reduce(NSPredicate(format: "rank > 1 AND owner.items.@count > 1")) { inner, rank in
                let miss = NSPredicate(format: "rank == %d", rank)
                let neither = NSCompoundPredicate(type: .or, subpredicates: [miss, inner])
                return NSCompoundPredicate(notPredicateWithSubpredicate: neither)
            }
            try kind.run(.owners()) { scene in
                let owner = scene.context.add("Owner")
                for rank in 1...4 { scene.context.add("Item", "\(rank)", ["rank": rank, "owner": owner]) }
                scene.context.add("Item", "5", ["rank": 5, "owner": scene.context.add("Owner")])
                try scene.bring(to: state)
                let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
                request.predicate = nested
                #expect(try scene.context.count(for: request) == 3)
                (request.sortDescriptors, request.fetchLimit) = ([NSSortDescriptor(key: "rank", ascending: false)], 2)
                #expect(try scene.context.fetch(request).labels == ["4", "3"])
                let sum = "rank" + String(repeating: " + 1", count: 60)
                #expect(try scene.context.all("Item", where: "\(sum) == 62").labels == ["2"])
            }
        }

        private func expectMatches(
            among names: [String], _ kind: StoreKind, _ state: DataState, _ matches: [String: [String]]
        ) throws {
            try kind.run(.items) { scene in
                for name in names { scene.context.add("Item", name) }
                try scene.bring(to: state)
                for (test, expected) in matches {
                    #expect(
                        try Set(scene.context.all("Item", where: "name \(test)").labels) == Set(expected), "\(test)")
                }
            }
        }
    }
}
