import CoreData
import OpenCoreDataTestSupport
import Testing

extension Behaviour {
    @Suite struct Validation {
        private static let xml: String = """
            <?xml version="1.0" encoding="UTF-8" standalone="yes"?>
            <model type="com.apple.IDECoreDataModeler.DataModel" documentVersion="1.0">
              <entity name="Item">
                <attribute name="name" attributeType="String" minValueString="2" maxValueString="4"
                  regularExpressionString="[a-z]*"/>
                <attribute name="rank" attributeType="Integer 32" minValueString="1" maxValueString="9" defaultValueString="5"/>
                <attribute name="day" optional="YES" attributeType="Date" minDateTimeInterval="120" maxDateTimeInterval="180"/>
                <relationship name="parts" optional="YES" toMany="YES" minCount="2" maxCount="3" deletionRule="Nullify"
                  destinationEntity="Part" inverseName="item" inverseEntity="Part"/>
              </entity>
              <entity name="Part">
                <attribute name="name" optional="YES" attributeType="String"/>
                <relationship name="item" maxCount="1" deletionRule="Nullify" destinationEntity="Item" inverseName="parts"
                  inverseEntity="Item"/>
              </entity>
            </model>
            """

        @Test("Several failures arrive together, and nothing is written", arguments: StoreKind.everyWay)
        func severalFailures(kind: StoreKind) throws {
            try withXMLModel(kind) { scene in
                let items = [scene.context.add("Item"), scene.context.add("Item", "secret")]
                scene.context.add("Item", "fine")
                let error = try scene.context.failedSave()
                #expect(error.code == NSValidationMultipleErrorsError && error.failures == ["name 1570", "name 1660"])
                #expect(!error.localizedDescription.contains("secret"))
                let details = try #require(error.userInfo[NSDetailedErrorsKey] as? [NSError])
                #expect(details.map { $0.userInfo[NSValidationObjectErrorKey] as? NSManagedObject } == items)
                #expect(details.last?.userInfo[NSValidationValueErrorKey] as? String == "secret")
                #expect(details.last?.userInfo[NSValidationPredicateErrorKey] is NSPredicate)
                #expect(scene.context.insertedObjects.count == 3 && items[0].objectID.isTemporaryID)
                #expect(try scene.elsewhere { try $0.all("Item").isEmpty })
                for item in items { item["name"] = "ok" }
                try scene.reopen()
                #expect(try scene.context.all("Item").labels == ["fine", "ok", "ok"])
            }
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func eachAttributeRuleHasItsCode(kind: StoreKind, state: DataState) throws {
            let day = Date.init(timeIntervalSinceReferenceDate:)
            let cases: [(key: String, value: Any?, code: Int)] = [
                ("name", nil, 1570), ("rank", 10, 1610), ("rank", 0, 1620), ("day", day(181), 1630),
                ("day", day(119), 1640),
                ("name", "abcde", 1660), ("name", "a", 1670), ("name", "aB", 1680),
            ]
            try withXMLModel(kind) { scene in
                scene.context.add("Item", "ok", ["day": day(180)])
                try scene.bring(to: state)
                let item = try scene.context.one("Item", "ok")
                for (key, value, code) in cases {
                    let valid = item[key]
                    item[key] = value
                    #expect(try scene.context.failedSave().failures == ["\(key) \(code)"])
                    var candidate = value.map { $0 as AnyObject }
                    #expect(try cocoaError { try item.validateValue(&candidate, forKey: key) }.code == code)
                    item[key] = valid
                }
                item["day"] = day(.nan)
                #expect(try scene.context.failedSave().failures == ["day 1650"])
                item["day"] = nil
                try scene.context.save()
            }
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func relationshipsAreCounted(kind: StoreKind, state: DataState) throws {
            try withXMLModel(kind) { scene in
                scene.context.add("Item", "ok")
                try scene.bring(to: state)
                let item = try scene.context.one("Item", "ok")
                let parts = (0..<4).map { _ in scene.context.add("Part", nil, ["item": item]) }
                #expect(try scene.context.failedSave().failures == ["parts 1590"])
                scene.context.delete(parts[0])
                try scene.context.save()
                for part in parts[1...2] { scene.context.delete(part) }
                #expect(try scene.context.failedSave().failures == ["parts 1580"])
                scene.context.delete(item)
                #expect(try scene.context.failedSave().failures == ["item 1570"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func aRuleMadeInCodeGivesItsWarning(kind: StoreKind) throws {
            let model = ModelBuilder().attribute("Item", "code", .string) {
                $0.setValidationPredicates([NSPredicate(format: "length <= 3")], withValidationWarnings: ["Too long"])
            }
            try kind.run(model) { scene in
                scene.context.add("Item", "a", ["code": "abcd"])
                let error = try scene.context.failedSave()
                #expect(error.failures == ["code 1550"] && error.localizedDescription.contains("Too long"))
            }
        }

        @Test(arguments: StoreKind.everyWay) func aLinkToADeletedObjectIsRefused(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let owner = scene.context.add("Owner")
                try scene.context.save()
                scene.context.delete(owner)
                scene.context.processPendingChanges()
                scene.context.add("Item", "a", ["owner": owner])
                #expect(try scene.context.failedSave().failures == ["owner 1550"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func uniqueValuesCanBeSwappedButNotShared(kind: StoreKind) throws {
            try kind.run(.items.entity("Item") { $0.uniquenessConstraints = [["rank"]] }) { scene in
                let (a, b) = (scene.context.add("Item", "a", ["rank": 1]), scene.context.add("Item", "b", ["rank": 2]))
                try scene.context.save()
                (a["rank"], b["rank"]) = (2, 1)
                let c = scene.context.add("Item", "c", ["rank": 1])
                #expect(try scene.context.failedSave().code == NSManagedObjectConstraintMergeError)
                let root = scene.context.levels.last
                root?.performAndWait {
                    #expect(
                        root?.object(with: a.objectID).isUpdated == true
                            && root?.object(with: c.objectID).isInserted == true)
                }
                #expect(c.objectID.isTemporaryID)
                #expect(try scene.elsewhere { try $0.all("Item", by: "rank").labels } == ["a", "b"])
                c["rank"] = 3
                try scene.reopen()
                #expect(try scene.context.all("Item", by: "rank").labels == ["b", "a", "c"])
            }
        }

        @Test(arguments: StoreKind.everyWay) func anErrorPrintsItsMessageAndIsACocoaError(kind: StoreKind) throws {
            try kind.run(ModelBuilder().attribute("Item", "rank", .integer64) { $0.isOptional = false }) { scene in
                scene.context.add("Item")
                let error = try #require(throws: CocoaError.self) { try scene.context.save() }
                #expect(error.code == .validationMissingMandatoryProperty && error.validationKey == "rank")
                let summary = "Error Domain=NSCocoaErrorDomain Code=1570 \"Item.rank is a required value.\" UserInfo={"
                #expect(try scene.context.failedSave().description.hasPrefix(summary))
            }
        }

        private func withXMLModel(_ kind: StoreKind, _ body: (Scene) throws -> Void) throws {
            let directory = try TemporaryDirectory()
            let folder = directory.file("Rules.xcdatamodel")
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
            try Data(Self.xml.utf8).write(to: folder.appendingPathComponent("contents"))
            let scene = try Scene(kind, model: NSManagedObjectModel(validatingContentsOf: folder))
            try scene.context.performAndWait { try body(scene) }
        }
    }
}
