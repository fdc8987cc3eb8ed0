import CoreData
import PantryKit
import XCTest

final class PropertyTests: PantryTestCase {
    func testEveryDeclaredTypeSurvivesASave() throws {
        let (token, day) = (UUID(), Date(timeIntervalSinceReferenceDate: 12.5))
        let link = try XCTUnwrap(URL(string: "https://example.com/a"))
        let new = Sample(context: context)
        (new.text, new.day, new.seconds, new.flag) = ("é", day, 99, true)
        (new.small, new.medium, new.large, new.native, new.unsigned) = (.min, .max, .min, 5, .max)
        (new.number, new.ratio, new.single, new.width) = (3, 0.1, 0.1, 2.5)
        (new.price, new.exact) = (NSDecimalNumber(string: "19.99"), Decimal(sign: .plus, exponent: -1, significand: 3))
        (new.bytes, new.link, new.token, new.words, new.scores) = (Data([1]), link, token, ["a"], ["b": 2])
        (new.legacyDate, new.legacyData, new.label) = (day as NSDate, Data([2]) as NSData, Label("jam"))
        (new.first, new.second, new.scratch) = (1, 2, 8)
        XCTAssertEqual(new.scratch, 8)
        try reload()

        let request = NSFetchRequest<Sample>(entityName: "Sample")
        request.predicate = Queries.withToken(token)
        let sample = try XCTUnwrap(context.fetch(request).first)
        XCTAssert((sample.text, sample.day, sample.seconds, sample.flag) == ("é", day, 99, true))
        XCTAssert(
            (sample.small, sample.medium, sample.large, sample.native, sample.unsigned) == (.min, .max, .min, 5, .max))
        XCTAssert((sample.number, sample.ratio, sample.single, sample.width) == (3, 0.1, 0.1, 2.5))
        XCTAssertEqual([sample.price?.stringValue, sample.exact.description], ["19.99", "0.3"])
        XCTAssert((sample.bytes, sample.link, sample.words, sample.scores) == (Data([1]), link, ["a"], ["b": 2]))
        XCTAssert((sample.legacyDate as Date?, sample.legacyData?.length, sample.label?.text) == (day, 1, "jam"))
        XCTAssertEqual([sample.first, sample.second, sample.scratch], [1, 2, 7])
    }

    func testAGeneratedClassHasCompositeAndDerivedAttributes() throws {
        let new = Shelf(context: context)
        new.place?["room"] = "cellar"
        new.addToItems(item("jam"))
        try reload()

        let request = NSFetchRequest<Shelf>(entityName: "Shelf")
        request.predicate = NSPredicate(format: "place.room == 'cellar'")
        let shelf = try XCTUnwrap(context.fetch(request).first)
        XCTAssertEqual(shelf.place?["level"] as? Int, 1)
        XCTAssertEqual(shelf.itemCount, 1)
    }

    func testPropertiesWithoutAValueReadAsEmpty() {
        let sample = Sample(context: context)
        XCTAssert((sample.text, sample.bytes, sample.words, sample.small, sample.flag) == ("", Data(), [], 0, false))
        XCTAssertEqual(sample.day.timeIntervalSinceReferenceDate + sample.ratio, 0)
        XCTAssertEqual(sample.token.uuidString, "00000000-0000-0000-0000-000000000000")
        XCTAssertNil(sample.number)
        XCTAssertNil(sample.label)
        XCTAssertNil(sample.value(forKey: "text"))
    }

    func testModifiersAndRenaming() throws {
        let rice = item("Rice")
        XCTAssert((rice.count, rice.state, rice.keep("x")) == (1, .fresh, "x"))
        (rice.remark, rice.state) = ("Brown", .stale)
        XCTAssertEqual(rice.value(forKey: Queries.remarkKey) as? String, "Brown")
        XCTAssertEqual(Queries.remarkKey, "note")
        try reload()
        XCTAssertEqual(try context.all(Item.self).map(\.state), [.stale])
    }

    func testKeyValueCodingCallsCustomAccessors() throws {
        let rice = item("Rice")
        try context.save()
        rice.setValue("ab", forKey: "code")
        XCTAssertEqual(rice.changedValues() as? [String: String], ["code": "AB"])
        XCTAssertEqual(rice.value(forKey: #keyPath(Item.initial)) as? String, "R")
        item("Beans")
        XCTAssertEqual(try names(where: NSPredicate(format: "initial == 'B'")), ["Beans"])
        XCTAssertEqual(try names(sortedBy: NSSortDescriptor(key: "initial", ascending: false)), ["Rice", "Beans"])
    }

    func testUnorderedAccessors() throws {
        let (rice, dry, bulk) = (item("Rice"), Tag(context: context), Tag(context: context))
        rice.addToTags(dry)
        rice.addTags([bulk])
        XCTAssertEqual(rice.tags, [dry, bulk])
        rice.removeFromTags(NSSet(array: [dry]))
        XCTAssertEqual([dry.items?.count, bulk.items?.count], [0, 1])
        rice.tags.insert(dry)
        rice.removeTagsObject(bulk)
        XCTAssertEqual(dry.items as? Set<Item>, [rice])
        dry.removeFromItems(rice)
        XCTAssertEqual(rice.tags, [])
    }

    func testGeneratedClassWithOrderedAccessors() throws {
        let shelf = Shelf(context: context)
        func order() -> String { shelf.items?.compactMap { ($0 as? Item)?.name }.joined() ?? "" }
        let (a, b, c, d, e) = (item("a"), item("b"), item("c"), item("d"), item("e"))
        shelf.addToItems(a)
        shelf.addToItems(NSOrderedSet(array: [b]))
        shelf.insertIntoItems(c, at: 0)
        shelf.insertIntoItems([d], at: NSIndexSet(index: 1))
        XCTAssertEqual(order(), "cdab")
        shelf.replaceItems(at: 2, with: e)
        shelf.replaceItems(at: NSIndexSet(index: 0), with: [a])
        XCTAssertEqual(order(), "adeb")
        shelf.removeFromItems(at: 1)
        shelf.removeFromItems(at: NSIndexSet(index: 0))
        XCTAssertEqual(order(), "eb")
        XCTAssert(c.shelf == nil && e.shelf == shelf)
        (shelf.height, shelf.load) = (3, 1.5)
        try reload()
        XCTAssertEqual(try names(where: Queries.onShelf("Untitled")), ["b", "e"])
        XCTAssertEqual(try context.fetch(Shelf.fetchRequest()).map(\.load), [1.5])
    }

    func testOverridesInExtensions() {
        let jar = Jar(context: context)
        (jar.name, jar.isOpen) = ("Honey", true)
        XCTAssertEqual(jar.events, ["item", "jar"])
        XCTAssertEqual(jar.added.timeIntervalSinceReferenceDate, 1000)
        XCTAssertEqual((jar as NSObject).description, "Item Honey")
        XCTAssertEqual((jar as Item).summary(prefix: "- "), "- Honey in a jar")
        XCTAssert((jar as Item).isOpen)
    }

    func testValidationMethodsRefuseAndCorrect() throws {
        let item = item("poison")
        XCTAssertThrowsError(try context.save()) { XCTAssertEqual(($0 as NSError).domain, "Pantry") }
        item.name = "Salt "
        try reload()
        XCTAssertEqual(try names(), ["Salt"])
    }
}
