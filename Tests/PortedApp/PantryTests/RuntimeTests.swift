import CoreData
import XCTest

@testable import PantryKit

final class RuntimeTests: PantryTestCase {
    private var heard = 0

    func testEverySpellingOfAClassNameResolves() {
        let classes = ["Item", "Jar", "Sample", "Shelf", "Tag"].map {
            "\(type(of: NSEntityDescription.insertNewObject(forEntityName: $0, into: context)))"
        }
        XCTAssertEqual(classes, ["PKItem", "Jar", "Sample", "Shelf", "Tag"])
        XCTAssertEqual([NSStringFromClass(Item.self), NSStringFromClass(Jar.self)], ["PKItem", "PantryKit.Jar"])
        XCTAssert(NSClassFromString("PKLabel") == Label.self)
    }

    func testInitializersOfSubclasses() {
        func make<Object: NSManagedObject>(_ type: Object.Type) -> Object { Object(context: context) }
        XCTAssertEqual(make(Tag.self).word, "new")
        XCTAssertEqual(Draft(owner: "Ann").entity.name, "Item")
    }

    func testWhatObjectiveCAndDispatchHaveBesides() throws {
        let model = stack.container.managedObjectModel
        let type = NSPersistentStoreCoordinator.self
        XCTAssert(type.init(managedObjectModel: model).managedObjectModel === model)
        XCTAssert(Label.classForCoder() == Label.self)
        let predicate: Foundation.NSPredicate = Foundation.NSPredicate(format: "SELF == %@", NSEC_PER_SEC)
        XCTAssert(predicate.evaluate(with: 1000 * NSEC_PER_MSEC))
    }

    func testPlaceholdersAndSetLiterals() throws {
        XCTAssertEqual([Jar().entity.name, NSManagedObject().entity.name], ["Jar", "Placeholder"])
        XCTAssertNil(Jar().managedObjectContext)
        let (fixed, open): (NSSet, NSMutableSet) = ([1, 2, 2], ["a"])
        open.add("b")
        XCTAssertEqual([fixed, open], [NSSet(array: [1, 2]), NSSet(array: ["a", "b"])])
    }

    func testWaitingWithNoTimeout() {
        let performed = expectation(description: "performed")
        stack.container.performBackgroundTask { _ in performed.fulfill() }
        wait(for: [performed])
    }

    func testAwaitingWithNoTimeout() async {
        let performed = expectation(description: "performed")
        DispatchQueue.global().async { performed.fulfill() }
        await fulfillment(of: [performed])
    }

    func testEveryBundleFindsTheModel() throws {
        for bundle in [Stack.bundle, .main, Bundle(for: Stack.self), Bundle(identifier: "com.example.PantryKit")] {
            let url = try XCTUnwrap(bundle?.url(forResource: "Pantry", withExtension: "momd"))
            XCTAssertEqual(NSManagedObjectModel(contentsOf: url)?.entities.count, 5)
            XCTAssertEqual(NSManagedObjectModel.mergedModel(from: bundle.map { [$0] })?.entities.count, 5)
            let versions = bundle?.urls(forResourcesWithExtension: "mom", subdirectory: "Pantry.momd") ?? []
            XCTAssertEqual(versions.map(\.lastPathComponent).sorted(), ["Pantry 2.mom", "Pantry.mom"])
            let info = try Data(contentsOf: url.appendingPathComponent("VersionInfo.plist"))
            let values = try PropertyListSerialization.propertyList(from: info, format: nil) as? [String: Any]
            XCTAssertEqual(values?["NSManagedObjectModel_CurrentVersionName"] as? String, "Pantry 2")
        }
    }

    func testSwiftKeyPathsHaveNames() throws {
        XCTAssertEqual(NSSortDescriptor(keyPath: \Item.shelf?.title, ascending: true).key, "shelf.title")
        XCTAssertEqual(NSExpression(forKeyPath: \Item.remark).keyPath, "note")
        XCTAssertEqual([Queries.ascending(\Item.isOpen).key, Queries.ascending(\Jar.count).key], ["isOpen", "count"])
        XCTAssertEqual((\Tag.word)._kvcKeyPathString, "word")
        for name in ["Jar 10", "jar 2"] { item(name) }
        XCTAssertEqual(try names(sortedBy: Queries.ascending(\Item.name)), ["Jar 10", "jar 2"])
        XCTAssertEqual(try names(), ["jar 2", "Jar 10"])
    }

    func testCastsShareOneRequest() throws {
        for name in ["Rice", "Salt"] { item(name) }
        let typed: NSFetchRequest<Item> = Item.fetchRequest()
        let erased = try XCTUnwrap(typed as? NSFetchRequest<NSFetchRequestResult>)
        erased.predicate = Queries.named("Salt")
        XCTAssertEqual(try context.fetch(typed).map(\.name), ["Salt"])
        XCTAssertEqual(try context.performAndWait { try context.count(for: erased) }, 1)
        XCTAssertNil("text" as Any as? NSFetchRequest<Item>)
    }

    func testSelectorObserversAndOptionalMethods() throws {
        let counter = Counter()
        func save() throws {
            item("Rice")
            try context.save()
        }
        try save()
        stack.delegate = counter
        try save()
        counter.isCounting = false
        try save()
        XCTAssertEqual([stack.saves, counter.last], [2, 2])
        counter.isCounting = true
        stack.stopCounting()
        try save()
        XCTAssertEqual(stack.saves, 2)
    }

    func testObserverWithoutAnArgument() {
        let (center, name) = (NotificationCenter(), Notification.Name("ping"))
        center.addObserver(self, selector: #selector(hear), name: name, object: nil)
        center.post(name: name, object: nil)
        center.removeObserver(self, name: Notification.Name("other"), object: nil)
        center.post(name: name, object: nil)
        center.removeObserver(self, name: name, object: nil)
        center.post(name: name, object: nil)
        XCTAssertEqual(heard, 2)
    }

    @objc private func hear() { heard += 1 }

    func testMembersOfPlainObjects() {
        let labels = [Label("three"), Label("a")]
        labels[1].setValue("to", forKey: #keyPath(Label.text))
        XCTAssert(NSPredicate(format: "length == 2").evaluate(with: labels[1]))
        let descriptor = NSSortDescriptor(key: nil, ascending: true, selector: #selector(Label.compareLength(_:)))
        XCTAssertEqual(
            (NSArray(array: labels).sortedArray(using: [descriptor]) as? [Label])?.map(\.text), ["to", "three"])
    }

    func testExpressionsCallAnExtensionsMethod() {
        let expression = NSExpression(format: "FUNCTION('Rice', 'repeated:', 2)")
        XCTAssertEqual(expression.expressionValue(with: nil, context: nil) as? String, "RiceRice")
    }

    func testSmallThings() throws {
        XCTAssertEqual(autoreleasepool { IndexPath(row: 2, section: 1) }, [1, 2])
        XCTAssertEqual(Stack.emptyMessage, "The shelf is empty")
        XCTAssertEqual(String(localized: "\(3) jars on \("Top")", bundle: Stack.bundle), "Top holds 3 jars")
        XCTAssertEqual(String(localized: "\(100)% new", bundle: Stack.bundle), "100% new")
        let library = try XCTUnwrap(FileManager.default.urls(for: .libraryDirectory, in: .userDomainMask).first)
        XCTAssert(FileManager.default.isWritableFile(atPath: library.path))
        XCTAssertEqual(NSSearchPathForDirectoriesInDomains(.libraryDirectory, .userDomainMask, true), [library.path])
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: stack.container.managedObjectModel)
        XCTAssertThrowsError(
            try coordinator.addPersistentStore(ofType: NSBinaryStoreType, configurationName: nil, at: library)
        ) { XCTAssertEqual(($0 as NSError).code, NSPersistentStoreInvalidTypeError) }
    }

    func testStringsCommentsAndLocationsAreTheAuthors() throws {
        XCTAssertEqual(Queries.untouched, ["#keyPath(Item.name)", "@objc", "@NSManaged"].joined(separator: " "))
        let lines = try String(contentsOfFile: #filePath, encoding: .utf8).components(separatedBy: "\n")
        XCTAssert(lines[#line - 1].contains("This very line"))
        XCTAssert(#filePath.hasSuffix("Pantry/PantryTests/RuntimeTests.swift"))
    }
}

extension NSString {
    @objc(repeated:) func repeated(_ count: Int) -> String { String(repeating: description, count: count) }
}
