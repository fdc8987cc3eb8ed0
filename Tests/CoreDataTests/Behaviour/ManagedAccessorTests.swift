import CoreData
import Testing

/// The entry points that the adapter's accessors call.
@Suite struct ManagedAccessorTests {
    static func item() -> NSManagedObject {
        let entity = NSEntityDescription()
        entity.name = "Item"
        entity.properties = [("title", NSAttributeType.stringAttributeType), ("size", .integer16AttributeType)].map {
            let attribute = NSAttributeDescription()
            (attribute.name, attribute.attributeType) = $0
            return attribute
        }
        let model = NSManagedObjectModel()
        model.entities = [entity]
        return withExtendedLifetime(model) { NSManagedObject(entity: entity, insertInto: nil) }
    }

    @Test func aNumberBeyondTheDeclaredTypeNeverWraps() {
        let item = Self.item()
        item.setValue(70_000, forKey: "size")
        #expect(item[_managed: _ManagedKey("size")] as Int16 == .max)
        item[_managed: _ManagedKey("size")] = UInt16.max
        #expect(item[_managed: _ManagedKey("size")] as UInt16 == .max)
        #expect(throws: Never.self) { try item.validateForInsert() }
    }

    @Test func aPropertyThatTheModelLacksIsNamed() async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            _ = ManagedAccessorTests.item()[_managed: _ManagedKey("titel")] as String?
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("titel is @NSManaged") && message.contains(#"Did you mean "title"?"#))
    }

    @Test func aTypeThatDoesNotFitIsNamedWithTheModels() async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            let item = ManagedAccessorTests.item()
            item.setValue("a", forKey: "title")
            _ = item[_managed: _ManagedKey("title")] as Int32
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("Int32") && message.contains("Item.title in the model is an attribute of type String"))
    }
}
