import CoreData
import Testing

extension Behaviour {
    @Suite struct UnreadableValues {
        private static let large: Data = Data(repeating: 7, count: 200_000)

        /// Gives nil for data that is no number, as a transformer written with `try?` does.
        private final class NumberTransformer: ValueTransformer {
            override class func allowsReverseTransformation() -> Bool { true }

            override func transformedValue(_ value: Any?) -> Any? { value.map { Data("\($0)".utf8) } }

            override func reverseTransformedValue(_ value: Any?) -> Any? {
                (value as? Data).flatMap { Int(String(decoding: $0, as: UTF8.self)) }
            }
        }

        /// Runs the body once the item's file has been moved away and its value has read as nil. The body can put the
        /// file back.
        private func withMissingFile(
            _ way: StoreKind.Way, _ body: (Scene, NSManagedObject, _ restore: () throws -> Void) throws -> Void
        ) throws {
            let model = ModelBuilder.items.attribute("Item", "blob", .binaryData) {
                $0.allowsExternalBinaryDataStorage = true
            }
            try StoreKind(type: .sqlite, way: way).run(model) { scene in
                scene.context.add("Item", "i", ["blob": Self.large])
                try scene.reopen()
                let files = FileManager.default.enumerator(
                    at: scene.url.deletingLastPathComponent(), includingPropertiesForKeys: nil)
                let file = try #require(
                    files?.compactMap { $0 as? URL }
                        .first { $0.deletingLastPathComponent().lastPathComponent == "_EXTERNAL_DATA" })
                let aside = scene.directory.file("aside")
                try FileManager.default.moveItem(at: file, to: aside)
                let item = try scene.context.one("Item", "i")
                #expect(item["blob"] == nil)
                try body(scene, item) { try FileManager.default.moveItem(at: aside, to: file) }
            }
        }

        private func storedBlob(in scene: Scene) throws -> Data? {
            try scene.elsewhere { try $0.one("Item", "i")["blob"] as? Data }
        }

        @Test(arguments: StoreKind.Way.allCases, [nil, Data()])
        func whatStoodInIsNotWrittenBack(way: StoreKind.Way, standIn: Data?) throws {
            try withMissingFile(way) { scene, item, restore in
                item["blob"] = standIn
                try restore()
                scene.context.refresh(item, mergeChanges: true)
                #expect(try scene.context.failedSave().localizedDescription.contains("Item.blob has a new value"))
                #expect(try storedBlob(in: scene) == Self.large)
            }
        }

        @Test func aMergeIsNoReload() throws {
            try withMissingFile(.direct) { scene, item, _ throws in
                NSManagedObjectContext.mergeChanges(
                    fromRemoteContextSave: [NSUpdatedObjectsKey: [item.objectID]], into: [scene.context])
                item["blob"] = nil
                #expect(try scene.context.failedSave().localizedDescription.contains("Item.blob has a new value"))
            }
        }

        @Test(arguments: StoreKind.Way.allCases) func aReplacedValueIsSaved(way: StoreKind.Way) throws {
            try withMissingFile(way) { scene, item, _ in
                item["blob"] = Data([1])
                try scene.context.save()
                #expect(try storedBlob(in: scene) == Data([1]))
                item["blob"] = nil
                try scene.context.save()
                #expect(try storedBlob(in: scene) == nil)
            }
        }

        @Test(arguments: ["read", "refresh", "refreshAll", "rollback", "delete"])
        func savingGoesOnAfter(_ remedy: String) throws {
            try withMissingFile(.direct) { scene, item, restore in
                let context = scene.context
                #expect(try context.failedSave().localizedDescription.contains("Item.blob has a new value"))
                try restore()
                switch remedy {
                case "read": #expect(item["blob"] as? Data == Self.large)
                case "refresh": context.refresh(item, mergeChanges: false)
                case "refreshAll": context.refreshAllObjects()
                case "rollback": context.rollback()
                default: context.delete(item)
                }
                context.add("Item", "new")
                try scene.reopen()
                let blobs = try context.all("Item").map { $0["blob"] as? Data }
                #expect(blobs == (remedy == "delete" ? [nil] : [Self.large, nil]))
            }
        }

        @Test(arguments: StoreKind.everyWay) func aTransformersNilIsNotWrittenBack(kind: StoreKind) throws {
            let name = NSValueTransformerName("UnreadableNumber\(UUID())")
            ValueTransformer.setValueTransformer(NumberTransformer(), forName: name)
            let model = ModelBuilder().attribute("Item", "value", .transformable) {
                $0.valueTransformerName = name.rawValue
            }
            try kind.run(model) { scene in
                scene.context.add("Item", "i", ["value": "no number"])
                try scene.reopen()
                let item = try scene.context.one("Item", "i")
                let value = item["value"]
                item.setValuesForKeys(["value": value as Any, "name": "renamed"])
                try scene.reopen()
                #expect(value == nil)
                #expect(try scene.context.all("Item", where: "value != nil").labels == ["renamed"])
            }
        }
    }
}
