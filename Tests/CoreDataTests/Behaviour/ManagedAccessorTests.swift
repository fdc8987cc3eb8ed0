import CoreData
import Testing

/// The entry points that the adapter's accessors call.
@Suite struct ManagedAccessorTests {
    static func item() -> NSManagedObject {
        let entity = NSEntityDescription()
        entity.name = "Item"
        entity.properties = [
            ("title", NSAttributeType.stringAttributeType), ("size", .integer16AttributeType),
            ("link", .URIAttributeType),
        ].map {
            let attribute = NSAttributeDescription()
            (attribute.name, attribute.attributeType) = $0
            return attribute
        }
        let model = NSManagedObjectModel()
        model.entities = [entity]
        return withExtendedLifetime(model) { NSManagedObject(entity: entity, insertInto: nil) }
    }

    @Test(arguments: [(70_000, true), (70_000, false), (-70_000, false), (1e30, true)] as [(Double, Bool)])
    func aNumberBeyondTheDeclaredTypeStopsTheProgram(number: Double, isSigned: Bool) async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            [number = number as Double, isSigned = isSigned as Bool] in
            let (item, key) = (ManagedAccessorTests.item(), _ManagedKey("size"))
            item.setValue(number, forKey: "size")
            if isSigned { _ = item[_managed: key] as Int16 } else { _ = item[_managed: key] as UInt16? }
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("Int16, which cannot hold the number in Item.size"))
    }

    @Test func aMissingURLIsNilOrStopsTheProgram() async {
        #expect(Self.item()[_managed: _ManagedKey("link")] as URL? == nil)
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            _ = ManagedAccessorTests.item()[_managed: _ManagedKey("link")] as URL
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("link is declared as URL") && message.contains("has no value"))
    }

    @Test func anUnsignedTypeUsesAllBitsOfItsAttribute() {
        let item = Self.item()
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
