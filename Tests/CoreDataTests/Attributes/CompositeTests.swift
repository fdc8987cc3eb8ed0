import CoreData
import Testing

extension ModelBuilder {
    /// Items with two composites of one type, which has a `name` as the entity has, and a nested point.
    static var places: ModelBuilder {
        func place(_ name: String) -> NSAttributeDescription {
            .composite(
                name,
                [.element("name", .string), .composite("point", [.element("x", .integer16), .element("y", .double)])])
        }
        return owners().add(place("home"), place("work"))
    }
}

/// A composite's value in one line, with its keys in order.
func text(ofComposite value: Any?) -> String {
    guard let values = value as? [String: Any] else { return value is NSNull ? "null" : "\(value ?? "nil")" }
    return "{" + values.keys.sorted().map { "\($0): \(text(ofComposite: values[$0]))" }.joined(separator: ", ") + "}"
}

extension NSManagedObject {
    func composite(_ key: String) -> String { text(ofComposite: self[key]) }
}

extension Behaviour {
    @Suite struct Composites {
        @Test(arguments: StoreKind.allCases, DataState.allCases)
        func aValueIsADictionaryOfTheElementsThatAreSet(kind: StoreKind, state: DataState) throws {
            try kind.run(.places) { scene throws in
                let home: [String: Any] = ["name": "flat", "point": ["x": 1, "y": 2.5]]
                let work = NSDictionary(dictionary: ["name": NSNull(), "point": ["x": 3]] as [String: Any])
                scene.context.add("Item", "a", ["home": home, "work": work])
                scene.context.add("Item", "b", ["home": ["point": [String: Any]()]])
                try scene.bring(to: state)
                let item = try scene.context.one("Item", "a")
                #expect(item.composite("home") == "{name: flat, point: {x: 1, y: 2.5}}")
                #expect(item.composite("work") == "{point: {x: 3}}")
                #expect(item.value(forKeyPath: "home.point.y") as? Double == 2.5)
                #expect(try scene.context.one("Item", "b").composite("home") == (state == .unsaved ? "{}" : "nil"))

                item.setValue(7, forKeyPath: "home.point.x")
                item["work"] = ["name": "mill"]
                try scene.reopen()
                let edited = try scene.context.one("Item", "a")
                #expect(edited.composite("home") == "{name: flat, point: {x: 7, y: 2.5}}")
                #expect(edited.composite("work") == "{name: mill}")
                #expect(Set(edited.entity.attributesByName.keys) == ["name", "rank", "home", "work"])
            }
        }

        @Test(arguments: StoreKind.allCases) func managedAccessorsTakeADictionary(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let (item, key) = (scene.context.add("Item", "a"), _ManagedKey("home"))
                #expect((item[_managed: key] as [String: Any]?) == nil)
                #expect((item[_managed: key] as [String: Any]).isEmpty)
                item[_managed: key] = ["name": "flat"] as [String: Any]?
                #expect((item[_managed: key] as [String: Any]?)?["name"] as? String == "flat")
                #expect((item[_managed: key] as NSDictionary?)?["name"] as? String == "flat")
                item[_managed: key] = nil as [String: Any]?
                #expect(item["home"] == nil)
            }
        }

        @Test(arguments: StoreKind.allCases) func anEmptyDictionaryCanBeFilledIn(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let (item, key) = (scene.context.add("Item", "a"), _ManagedKey("home"))
                var home: [String: Any]? {
                    get { item[_managed: key] }
                    set { item[_managed: key] = newValue }
                }
                home = [:]
                home?["name"] = "flat"
                home?["name"] = nil
                home?["point"] = ["x": 1]
                try scene.reopen()
                #expect(try scene.context.one("Item", "a").composite("home") == "{point: {x: 1}}")
            }
        }

        @Test(arguments: StoreKind.allCases) func anEmptyDictionaryIsAnUnsavedChange(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let (context, manager) = (scene.context, UndoManager())
                let item = context.add("Item", "a")
                try context.save()
                context.undoManager = manager
                let endings: [() throws -> Void] = [
                    manager.undo, { item["home"] = nil }, context.rollback, context.save,
                    { context.refresh(item, mergeChanges: false) },
                ]
                for end in endings {
                    item["home"] = [String: Any]()
                    context.processPendingChanges()
                    #expect(item.composite("home") == "{}")
                    try end()
                    #expect(item["home"] == nil)
                }
            }
        }

        @Test(arguments: StoreKind.allCases) func elementsCanBeOfEveryKind(kind: StoreKind) throws {
            let elements: [NSAttributeDescription] = [
                .element("data", .binaryData) { $0.allowsExternalBinaryDataStorage = true },
                .element("words", .transformable), .element("id", .uuid),
                .element("note", .string) { $0.isTransient = true },
            ]
            let draft = NSAttributeDescription.composite("draft", [.element("x", .integer16) { $0.defaultValue = 4 }]) {
                $0.isTransient = true
            }
            try kind.run(.items.add(.composite("bag", elements), draft)) { scene throws in
                let (data, id) = (Data(repeating: 7, count: 300_000), UUID())
                let item = scene.context.add(
                    "Item", "a", ["bag": ["data": data, "words": ["b", "c"], "id": id, "note": "n"] as [String: Any]])
                #expect(item.value(forKeyPath: "bag.note") as? String == "n")
                item.setValue(5, forKeyPath: "draft.x")
                #expect(item.composite("draft") == "{x: 5}")
                try scene.reopen()
                let stored = try scene.context.one("Item", "a")
                let bag = try #require(stored["bag"] as? [String: Any])
                #expect(bag["data"] as? Data == data && bag["id"] as? UUID == id)
                #expect(bag["words"] as? [String] == ["b", "c"] && bag["note"] == nil)
                #expect(stored.composite("draft") == "{x: 4}")

                scene.context.delete(stored)
                try scene.context.save()
                let files = scene.directory.file(".Store_SUPPORT/_EXTERNAL_DATA").path
                #expect((try? FileManager.default.contentsOfDirectory(atPath: files)) ?? [] == [])
            }
        }

        @Test(arguments: StoreKind.allCases) func elementsHaveDefaultsAndAreValidated(kind: StoreKind) throws {
            let size = NSAttributeDescription.composite(
                "size",
                [
                    .element("width", .integer16) { ($0.isOptional, $0.defaultValue) = (false, 1) },
                    .element("unit", .string) {
                        $0.setValidationPredicates(
                            [NSPredicate(format: "length < 3")], withValidationWarnings: ["too long"])
                    },
                ])
            let label = NSAttributeDescription.composite("label", [.element("text", .string) { $0.defaultValue = "x" }])
            {
                ($0.isOptional, $0.defaultValue) = (false, ["text": "y"])
            }
            try kind.run(.items.add(size, label)) { scene throws in
                let item = scene.context.add("Item", "a")
                #expect([item.composite("size"), item.composite("label")] == ["{width: 1}", "{text: y}"])
                (item["size"], item["label"]) = (["unit": "inch"], nil)
                #expect(try scene.context.failedSave().failures == ["label 1570", "size.unit 1550", "size.width 1570"])
                (item["size"], item["label"]) = (["width": 70_000], ["text": ""])
                #expect(try scene.context.failedSave().failures == ["size.width 1610"])
                item["size"] = nil
                try scene.context.save()

                func failures(_ candidate: Any) throws -> [String] {
                    var value: AnyObject? = candidate as AnyObject
                    return try cocoaError { try item.validateValue(&value, forKey: "size") }.failures
                }
                #expect(try failures(["unit": "inch"]) == ["size.unit 1550", "size.width 1570"])
                #expect(try failures(["depth": 1]) == ["size 1550"] && failures("wide") == ["size 1550"])
            }
        }

        @Test(arguments: StoreKind.allCases) func changesAreTrackedUndoneAndRolledBack(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let item = scene.context.add(
                    "Item", "a", ["home": ["name": "flat", "point": ["x": 1]] as [String: Any]])
                try scene.context.save()
                let manager = UndoManager()
                (manager.groupsByEvent, scene.context.undoManager) = (false, manager)
                manager.beginUndoGrouping()
                item["home"] = ["point": ["x": 2, "y": 0.5]]
                manager.endUndoGrouping()
                let (old, new) = ("{name: flat, point: {x: 1}}", "{point: {x: 2, y: 0.5}}")
                #expect(text(ofComposite: item.changedValues()) == "{home: \(new)}")
                #expect(
                    text(ofComposite: item.committedValues(forKeys: ["home", "work"])) == "{home: \(old), work: null}")
                #expect(Set(item.committedValues(forKeys: nil).keys) == ["name", "rank", "owner", "home", "work"])
                manager.undo()
                #expect(item.composite("home") == old && !item.hasPersistentChangedValues)
                manager.redo()
                #expect(item.composite("home") == new)
                scene.context.rollback()
                #expect(item.composite("home") == old)
            }
        }

        @Test(arguments: StoreKind.allCases) func conflictsShowDictionariesAndMergeByElement(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let item = scene.context.add(
                    "Item", "a", ["home": ["name": "flat", "point": ["x": 1]] as [String: Any]])
                try scene.context.save()
                try scene.elsewhere {
                    try $0.one("Item", "a")["home"] = ["name": "hut", "point": ["x": 2]] as [String: Any]
                }
                item.setValue(3, forKeyPath: "home.point.x")
                let conflict = try #require(
                    (scene.context.failedSave().userInfo["conflictList"] as? [NSMergeConflict])?.first)
                #expect(text(ofComposite: conflict.persistedSnapshot?["home"]) == "{name: hut, point: {x: 2}}")
                #expect(conflict.objectSnapshot.map { Set($0.keys) } == ["name", "rank", "owner", "home", "work"])
                scene.context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                try scene.reopen()
                #expect(try scene.context.one("Item", "a").composite("home") == "{name: hut, point: {x: 3}}")
            }
        }

        @Test(arguments: StoreKind.allCases) func aConstraintCanNameAComposite(kind: StoreKind) throws {
            try kind.run(.places.entity("Item") { $0.uniquenessConstraints = [["home.point"]] }) { scene throws in
                scene.context.add("Item", "a", ["home": ["point": ["x": 1, "y": 1]]])
                scene.context.add("Item", "b", ["home": ["point": ["x": 1, "y": 2]]])
                try scene.context.save()
                scene.context.add("Item", "c", ["home": ["point": ["x": 1, "y": 2]]])
                let error = try scene.context.failedSave()
                let conflict = try #require((error.userInfo["conflictList"] as? [NSConstraintConflict])?.first)
                #expect(text(ofComposite: conflict.constraintValues) == "{home.point.x: 1, home.point.y: 2.0}")
                scene.context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                try scene.reopen()
                #expect(try scene.context.all("Item").labels == ["a", "c"])
            }
        }

        @Test(arguments: StoreKind.allCases) func aChildSavesOnlyTheElementsThatItChanged(kind: StoreKind) throws {
            try kind.run(.places) { scene throws in
                let item = scene.context.add("Item", "a", ["home": ["name": "flat"]])
                let child = NSManagedObjectContext(.privateQueue)
                child.parent = scene.context
                try child.performAndWait {
                    try child.one("Item", "a").setValue(1, forKeyPath: "home.point.x")
                    child.add("Item", "b", ["work": ["name": "mill"]])
                }
                item.setValue("hut", forKeyPath: "home.name")
                child.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                try child.performAndWait { try child.save() }
                try scene.reopen()
                #expect(try scene.context.one("Item", "a").composite("home") == "{name: hut, point: {x: 1}}")
                #expect(try scene.context.one("Item", "b").composite("work") == "{name: mill}")
            }
        }

        @Test func anUnknownElementIsNamed() async {
            let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
                try StoreKind.inMemory.run(.places) { $0.context.add("Item")["home"] = ["nmae": "flat"] }
            }
            let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
            #expect(message.contains(#"Item.home has no element "nmae""#))
        }
    }
}
