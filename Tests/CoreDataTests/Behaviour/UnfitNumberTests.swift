import CoreData
import Testing

extension Behaviour {
    @Suite struct UnfitNumbers {
        private static var notNumbers: [(type: NSAttributeDescription.AttributeType, value: Any, code: Int)] {
            [
                (.double, Double.nan, 1570), (.float, Float.nan, 1570), (.decimal, Decimal.nan, 1570),
                (.decimal, Double.nan, 1570), (.double, NSDecimalNumber.notANumber, 1570),
                (.integer32, Double.nan, 1570), (.date, Date(timeIntervalSinceReferenceDate: .nan), 1650),
            ]
        }

        @Test(arguments: StoreKind.allCases) func aRequiredAttributeRefusesNaN(kind: StoreKind) throws {
            for (type, value, code) in Self.notNumbers {
                try kind.run(ModelBuilder().attribute("Item", "value", type) { $0.isOptional = false }) {
                    scene throws in
                    scene.context.add("Item", "i", ["value": value])
                    #expect(try scene.context.failedSave().failures == ["value \(code)"], "\(type)")
                    let update = NSBatchUpdateRequest(entityName: "Item")
                    update.propertiesToUpdate = ["value": value]
                    var isDone = false
                    let byObjects = NSBatchInsertRequest(
                        entityName: "Item",
                        managedObjectHandler: { object in
                            defer { isDone = true }
                            object["value"] = value
                            return isDone
                        })
                    for batch in [
                        update, byObjects, NSBatchInsertRequest(entityName: "Item", objects: [["value": value]]),
                    ] {
                        #expect(try cocoaError { try scene.context.execute(batch) }.code == code, "\(type)")
                    }
                }
            }
        }

        @Test(arguments: StoreKind.allCases) func aBatchDoesNotEraseARequiredNumberByArithmetic(kind: StoreKind) throws
        {
            try kind.run(ModelBuilder().attribute("Item", "value", .double) { $0.isOptional = false }) { scene in
                scene.context.add("Item", "i", ["value": 0])
                try scene.context.save()
                let update = NSBatchUpdateRequest(entityName: "Item")
                update.propertiesToUpdate = ["value": NSExpression(format: "value / value")]
                #expect(try cocoaError { try scene.context.execute(update) }.code == 1570)
            }
        }

        @Test func aBatchRefusesADefaultThatDoesNotFit() throws {
            try StoreKind.sqlite.run(ModelBuilder().attribute("Item", "size", .integer16) { $0.defaultValue = 70_000 })
            {
                let context = $0.context
                #expect(try cocoaError { try context.batchInsert([["name": "i"]]) }.code == 1610)
                try context.execute(NSBatchInsertRequest(entityName: "Item", objects: [["name": "j", "size": 1]]))
                #expect(try context.all("Item").labels == ["j"])
            }
        }
    }
}
