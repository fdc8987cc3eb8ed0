import CoreData
import OpenCoreDataTestSupport
import Testing

/// Stores a string as its bytes, and refuses anything else.
private final class TextTransformer: ValueTransformer {
    override func transformedValue(_ value: Any?) -> Any? { (value as? String).map { Data($0.utf8) } }

    override func reverseTransformedValue(_ value: Any?) -> Any? {
        (value as? Data).map { String(decoding: $0, as: UTF8.self) }
    }
}

extension Behaviour {
    @Suite struct Attributes {
        private static let large: Data = Data(repeating: 7, count: 2_000_000)

        private var externalModel: ModelBuilder {
            ModelBuilder.owners().attribute("Owner", "value", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func everyTypeComesBack(kind: StoreKind, state: DataState) throws {
            try expectRoundTrip(.integer16, [Int16.min, 0, .max], kind, state)
            try expectRoundTrip(.integer32, [Int32.min, 0, .max], kind, state)
            try expectRoundTrip(.double, [-Double.infinity, 0.1, .greatestFiniteMagnitude], kind, state)
            try expectRoundTrip(.float, [Float(-1.5), 0.1, .greatestFiniteMagnitude], kind, state)
            try expectRoundTrip(.boolean, [false, true], kind, state)
            try expectRoundTrip(.uuid, [UUID()], kind, state)
            try expectRoundTrip(.uri, [try #require(URL(string: "https://example.com/a%20b?c=d"))], kind, state)
        }

        @Test("Dates are exact", arguments: StoreKind.everyWay, DataState.allCases)
        func dates(kind: StoreKind, state: DataState) throws {
            let precise = [0.000_000_1, 700_000_000.123_456_7].map(Date.init(timeIntervalSinceReferenceDate:))
            try expectRoundTrip(.date, [.distantPast] + precise + [.distantFuture], kind, state)
        }

        @Test("Decimals are exact and sort as numbers", arguments: StoreKind.everyWay, DataState.allCases)
        func decimals(kind: StoreKind, state: DataState) throws {
            let values = ["0.1", "0.2", "9", "10", "1234567890.12345"].compactMap { Decimal(string: $0) }
            try expectRoundTrip(.decimal, values, kind, state)
            try kind.run(ModelBuilder().attribute("Item", "value", .decimal)) { scene in
                for value in values.prefix(2) { scene.context.add("Item", nil, ["value": value]) }
                try scene.reopen()
                let sum = try scene.context.aggregate("sum:", of: "value") as? NSDecimalNumber
                #expect(sum?.decimalValue == Decimal(string: "0.3"))
            }
        }

        @Test("Integers compare exactly and never wrap", arguments: StoreKind.everyWay, DataState.allCases)
        func integers(kind: StoreKind, state: DataState) throws {
            try expectRoundTrip(.integer64, [Int64.min, 1 << 53, 1 << 53 + 1, .max], kind, state)
            try kind.run(.items.attribute("Item", "small", .integer16)) { scene in
                for rank in [Int64.max, 1] { scene.context.add("Item", "a", ["rank": rank]) }
                try scene.bring(to: state)
                let item = try scene.context.one("Item", "a")
                item["small"] = 70_000
                #expect(try scene.context.failedSave().failures == ["small 1610"])
                item["small"] = -70_000
                #expect(try scene.context.failedSave().failures == ["small 1620"])
                item["small"] = nil
                try scene.context.save()
                expectError(NSCoreDataError, "does not fit a 64-bit integer") {
                    try scene.context.aggregate("sum:", of: "rank")
                }
            }
        }

        @Test("NUL, empty, nil and NaN stay distinct", arguments: StoreKind.everyWay, DataState.allCases)
        func awkwardValues(kind: StoreKind, state: DataState) throws {
            try expectRoundTrip(.string, ["", "007", "a", "a\0b"], kind, state)
            try expectRoundTrip(.binaryData, [Data(), Data([0]), Data([0, 255])], kind, state)
            try kind.run(ModelBuilder().attribute("Item", "value", .double)) { scene in
                scene.context.add("Item", "a", ["value": Double.nan])
                try scene.reopen()
                let value = try scene.context.one("Item", "a")["value"] as? Double
                #expect(value?.isNaN == (kind.type == .inMemory ? true : nil))
            }
        }

        @Test(arguments: StoreKind.everyWay) func numbersCastToAnyTypeThatHoldsThem(kind: StoreKind) throws {
            try kind.run(ModelBuilder().attribute("Item", "value", .integer16)) { scene in
                let value = scene.context.add("Item", "a", ["value": Int16(7)])["value"]
                #expect(value as? Int == 7 && value as? Int64 == 7 && value as? Double == 7 && value is NSNumber)
            }
        }

        @Test(arguments: StoreKind.everyWay) func defaultsApplyToNewObjectsOnly(kind: StoreKind) throws {
            let model = ModelBuilder().attribute("Item", "size", .integer32) { $0.defaultValue = 5 }
                .attribute("Item", "list", .transformable) { $0.defaultValue = ["x"] }
            try kind.run(model) { scene in
                scene.context.add("Item", "kept")
                scene.context.add("Item", "cleared", ["size": NSNull(), "list": NSNull()])
                try scene.reopen()
                let (kept, cleared) = (try scene.context.one("Item", "kept"), try scene.context.one("Item", "cleared"))
                #expect(kept["size"] as? Int == 5 && kept["list"] as? [String] == ["x"])
                #expect(cleared["size"] == nil && cleared["list"] == nil)
            }
        }

        @Test(arguments: StoreKind.everyWay) func transformablesAreSavedAndRolledBack(kind: StoreKind) throws {
            try kind.run(ModelBuilder().attribute("Item", "value", .transformable)) { scene in
                let item = scene.context.add("Item", "a", ["value": ["one": 1]])
                try scene.context.save()
                item["value"] = ["two": 2]
                #expect(item.committedValues(forKeys: ["value"])["value"] as? [String: Int] == ["one": 1])
                scene.context.rollback()
                #expect(item["value"] as? [String: Int] == ["one": 1])
                item["value"] = ["three"]
                try scene.reopen()
                #expect(try scene.context.one("Item", "a")["value"] as? [String] == ["three"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func aTransformerThatRefusesFailsTheSave(kind: StoreKind) throws {
            ValueTransformer.setValueTransformer(TextTransformer(), forName: .init("BehaviourText"))
            let model = ModelBuilder().attribute("Item", "value", .transformable) {
                $0.valueTransformerName = "BehaviourText"
            }
            try kind.run(model) { scene in
                let item = scene.context.add("Item", "a", ["value": 1])
                #expect(try scene.context.failedSave().localizedDescription.contains("Item.value"))
                item["value"] = "text"
                try scene.reopen()
                #expect(try scene.context.one("Item", "a")["value"] as? String == "text")
            }
        }

        @Test(arguments: StoreKind.everyWay) func externalDataIsReplacedAndCleared(kind: StoreKind) throws {
            try kind.run(externalModel) { scene in
                scene.context.add("Owner", "a")
                for value in [Self.large, Self.large + [1], Data([1]), Self.large, nil] {
                    try scene.context.one("Owner", "a")["value"] = value
                    try scene.reopen()
                    #expect(try scene.context.one("Owner", "a")["value"] as? Data == value)
                }
            }
        }

        @Test func aFileThatAnotherContextReplacedReadsAsTheNewOne() throws {
            try StoreKind.sqlite.run(externalModel) { scene in
                scene.context.add("Owner", "a", ["value": Self.large])
                try scene.reopen()
                let owner = try scene.context.one("Owner", "a")
                try scene.elsewhere { try $0.one("Owner", "a")["value"] = Self.large + [1] }
                #expect(owner["value"] as? Data == Self.large + [1])
                scene.context.add("Owner", "b")
                try scene.context.save()
            }
        }

        @Test(arguments: StoreKind.everyWay) func dataThatWentToAFileIsNoConflict(kind: StoreKind) throws {
            try kind.run(externalModel) { scene in
                let owner = scene.context.add("Owner", "a", ["value": Self.large])
                try scene.context.save()
                try scene.elsewhere { $0.add("Item", "i", ["owner": try $0.one("Owner", "a")]) }
                owner["name"] = "b"
                try scene.reopen()
                #expect(try scene.context.one("Owner", "b").labels("items") == ["i"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func readingADeletedObjectsFileDoesNotBlockSaves(kind: StoreKind) throws {
            try kind.run(externalModel) { scene in
                scene.context.add("Owner", "a", ["value": Self.large])
                try scene.reopen()
                let owner = try scene.context.one("Owner", "a")
                let log = NotificationLog(.NSManagedObjectContextDidSave, from: scene.context) { _ in _ = owner["value"]
                }
                scene.context.delete(owner)
                try scene.context.save()
                scene.context.add("Owner", "b")
                try scene.context.save()
                #expect(log.take() == [["deleted": ["a"]], ["inserted": ["b"]]])
            }
        }

        @Test(arguments: StoreKind.everyWay) func transientsOutliveASaveButNotARefresh(kind: StoreKind) throws {
            let model = ModelBuilder().attribute("Item", "note", .string) {
                ($0.isTransient, $0.defaultValue) = (true, "none")
            }
            try kind.run(model) { scene in
                let item = scene.context.add("Item", "a", ["note": "first"])
                try scene.context.save()
                item["note"] = "second"
                #expect(item.hasChanges && !item.hasPersistentChangedValues)
                scene.context.rollback()
                #expect(item["note"] as? String == "first")
                scene.context.refresh(item, mergeChanges: true)
                #expect(item["note"] as? String == "first")
                scene.context.refresh(item, mergeChanges: false)
                #expect(item["note"] as? String == "none")
            }
        }

        /// The values, which must ascend, come back whole and after nil, and each is found by equality.
        private func expectRoundTrip<Value: Equatable>(
            _ type: NSAttributeDescription.AttributeType, _ values: [Value], _ kind: StoreKind, _ state: DataState
        ) throws {
            try kind.run(ModelBuilder().attribute("Item", "value", type)) { scene in
                for (index, value) in values.enumerated().reversed() {
                    scene.context.add("Item", "\(index)", ["value": value])
                }
                scene.context.add("Item")
                try scene.bring(to: state)
                #expect(try scene.context.all("Item", by: "value").map { $0["value"] as? Value } == [nil] + values)
                for (index, value) in values.enumerated() {
                    #expect(try scene.context.all("Item", where: "value == %@", value).labels == ["\(index)"])
                }
            }
        }
    }
}
