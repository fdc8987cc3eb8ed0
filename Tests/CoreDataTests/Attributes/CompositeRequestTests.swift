import CoreData
import Testing

extension Scene {
    /// The items "a" at x 2, "b" at x 1 and "c" with no home. The owner "o" has "a".
    fileprivate func addPlaces() {
        let owner = context.add("Owner", "o")
        context.add("Item", "a", ["owner": owner, "home": ["name": "Hut", "point": ["x": 2]] as [String: Any]])
        context.add("Item", "b", ["home": ["point": ["x": 1]], "work": ["point": ["x": 1]]])
        context.add("Item", "c")
    }

    fileprivate func dictionaries(_ properties: [Any]?, groupedBy groups: [Any]? = nil) throws -> [String] {
        let request = NSFetchRequest<NSDictionary>(entityName: "Item")
        (request.resultType, request.propertiesToFetch) = (.dictionaryResultType, properties)
        request.propertiesToGroupBy = groups
        return try context.fetch(request).map { text(ofComposite: $0) }
    }

    fileprivate func storedComposites(_ key: String) throws -> [String] {
        try elsewhere { try $0.all("Item").map { $0.composite(key) } }
    }
}

extension Behaviour {
    @Suite struct CompositeRequests {
        @Test(arguments: StoreKind.allCases, DataState.allCases)
        func predicatesAndSortsReachElements(kind: StoreKind, state: DataState) throws {
            try kind.run(.places) { scene throws in
                scene.addPlaces()
                try scene.bring(to: state)
                let context = scene.context
                for (format, expected) in [
                    "home.point.x > 1": ["a"], "home.name BEGINSWITH[c] 'h'": ["a"], "home == nil": ["c"],
                    "nil != home.point": ["a", "b"], "home.point.x == work.point.x AND work != nil": ["b"],
                    "home.name == nil": ["b", "c"],
                ] { #expect(try context.all("Item", where: format).labels == expected, "\(format)") }
                #expect(try context.all("Item", where: "home == %@", ["point": ["x": 1]]).labels == ["b"])
                #expect(try context.all("Item", by: "home.point.x").labels == ["c", "b", "a"])
                #expect(try context.all("Owner", where: "items.@sum.home.point.x == 2").labels == ["o"])
                try context.one("Owner", "o").setValue(9, forKeyPath: "items.home.point.x")
                #expect(try context.all("Owner", where: "ANY items.home.point.x == 9").labels == ["o"])
            }
        }

        @Test(arguments: StoreKind.allCases) func badKeyPathsAreExplained(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let unknown = try cocoaError { try scene.context.all("Item", where: "home.piont.x == 1") }
                #expect(unknown.localizedDescription.contains(#"Item.home has no element "piont""#))
                let whole = try cocoaError { try scene.context.all("Item", by: "home") }
                #expect(whole.localizedDescription.contains("such as home.name"))
            }
        }

        @Test(arguments: StoreKind.allCases) func dictionariesHoldCompositesAndElements(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                scene.addPlaces()
                try scene.context.save()
                #expect(
                    try scene.dictionaries(nil) == [
                        "{home: {name: Hut, point: {x: 2}}, name: a}",
                        "{home: {point: {x: 1}}, name: b, work: {point: {x: 1}}}", "{name: c}",
                    ])
                #expect(
                    try scene.dictionaries(["home.name", "home.point"])
                        == ["{home.name: Hut, home.point: {x: 2}}", "{home.point: {x: 1}}", "{}"])
                #expect(try scene.dictionaries(["work"], groupedBy: ["work"]) == ["{}", "{work: {point: {x: 1}}}"])
            }
        }

        @Test(arguments: StoreKind.allCases) func batchesSetCompositesAndElements(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let context = scene.context
                try context.batchInsert([["name": "a", "home": ["name": "hut"]], ["name": "b", "home.point.x": 1]])
                try context.batchUpdate(["home.point.x": NSExpression(format: "home.point.x + 1")])
                #expect(try scene.storedComposites("home") == ["{name: hut}", "{point: {x: 2}}"])
                try context.batchUpdate(["work": NSExpression(forKeyPath: "home"), "home": ["point": ["x": 5]]])
                #expect(try scene.storedComposites("work") == ["{name: hut}", "{point: {x: 2}}"])
                try context.batchDelete("Item", where: "work.point.x == 2")
                let mistakes: [[String: Any]] = [
                    ["home": ["z": 1]], ["home": 1], ["home": NSNull(), "home.name": "x"], ["home.point.x": "text"],
                ]
                for values in mistakes {
                    #expect(try cocoaError { try context.batchUpdate(values) }.code == 134060)
                    #expect(try cocoaError { try context.batchInsert([values]) }.code == 134060)
                }
                #expect(try scene.storedComposites("home") == ["{point: {x: 5}}"])
            }
        }
    }
}
