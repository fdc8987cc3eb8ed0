import CoreData
import XCTest
import os

@testable import PantryKit

@Observable private final class Selection {
    var name = ""
}

private final class Parcel: NSManagedObject {
    @NSManaged var payload: Any
}

@MainActor final class MainActorFixtureTests: XCTestCase {
    private var steps: [String] = []

    override func setUp() async throws {
        try await super.setUp()
        steps.append("async")
    }

    override func setUpWithError() throws {
        try super.setUpWithError()
        steps.append("throwing")
    }

    func testFixturesRunOnTheMainActor() async { XCTAssertEqual(steps, ["async", "throwing"]) }

    func testSoDoesATestThatIsNotAsync() throws { XCTAssertEqual(try XCTUnwrap(steps.last), "throwing") }
}

@inlinable func remember(_ url: URL?, in defaults: UserDefaults) { defaults.set(url, forKey: "inlined") }

/// The lines around a stack, and what Apple's SDK supplies without being asked.
final class NeighbourTests: PantryTestCase {
    func testAKeyPathHasItsNameWhereverItIsWritten() {
        func name<Value>(_ path: KeyPath<PKItem, Value>) -> String? { path._kvcKeyPathString }
        XCTAssertEqual(name(\.shelf?.items), "shelf.items")
        XCTAssertEqual(name(\.shelf!.items), "shelf.items")
        XCTAssertNil(name(\.shelf?.hash))
        XCTAssertEqual(String(describing: \Parcel.payload), #"\Parcel.payload"#)
        XCTAssertEqual((\Parcel.payload)._kvcKeyPathString, "payload")
    }

    func testClassesAndBundlesHaveNames() {
        XCTAssertEqual(type(of: self).description(), "PantryTests.NeighbourTests")
        XCTAssertEqual(className, "PantryTests.NeighbourTests")
        XCTAssertEqual(NSManagedObjectModel.description(), NSManagedObjectModel().className)
        let testBundle = Bundle(for: NeighbourTests.self)
        XCTAssertNotNil(testBundle.bundleIdentifier)
    }

    func testAMetatypeMakesItsOwnClassWhateverItIsDeclaredAs() {
        let declared: NSPersistentContainer.Type = NSPersistentCloudKitContainer.self
        let container = declared.init(name: "Any", managedObjectModel: NSManagedObjectModel())
        XCTAssert(container is NSPersistentCloudKitContainer)
    }

    func testTheRestOfFoundationNeedsNoImport() {
        XCTAssertEqual(URLRequest(url: NSURL.fileURL(withPath: "/a")).url?.path, "/a")
        XCTAssert(XMLParser(data: Data("<a/>".utf8)).parse())
    }

    func testANameMayFollowItsModule() {
        let lock: os.OSAllocatedUnfairLock<Int> = os.OSAllocatedUnfairLock(initialState: 1)
        XCTAssertEqual(lock.withLock { $0 }, 1)
    }

    func testInlinableCodeKeepsAWholeURL() {
        let url = URL(string: "x-coredata://store/Jar/p1")
        defer { UserDefaults.standard.removeObject(forKey: "inlined") }
        remember(url, in: .standard)
        XCTAssertEqual(UserDefaults.standard.url(forKey: "inlined"), url)
    }

    func testObservationNeedsNoImport() {
        let (selection, changed) = (Selection(), expectation(description: "changed"))
        _ = withObservationTracking {
            selection.name
        } onChange: {
            changed.fulfill()
        }
        selection.name = "Rice"
        wait(for: [changed], timeout: 0)
    }

    func testDefaultsKeepAnObjectsURI() {
        let (defaults, uri) = (UserDefaults.standard, Tag(context: context).objectID.uriRepresentation())
        defer { defaults.removeObject(forKey: "pantry.root") }
        defaults.set(uri, forKey: "pantry.root")
        XCTAssertEqual(defaults.url(forKey: "pantry.root"), uri)
        defaults.removeObject(forKey: "pantry.root")
        defaults.set(URL(string: uri.absoluteString), forKey: "pantry.root")
        XCTAssertEqual(defaults.url(forKey: "pantry.root"), uri)
        defaults.setValue("Rice", forKey: "pantry.root")
        XCTAssertEqual(defaults.value(forKey: "pantry.root") as? String, "Rice")
        XCTAssertNil(defaults.value(forKey: "pantry.neverSet"))
    }

    func testAnAppsFoldersExist() throws {
        let files = FileManager.default
        let group = try XCTUnwrap(files.containerURL(forSecurityApplicationGroupIdentifier: "group.pantry"))
        XCTAssert(files.isWritableFile(atPath: group.path) && files.isWritableFile(atPath: URL.cachesDirectory.path))
        XCTAssertNil(files.containerURL(forSecurityApplicationGroupIdentifier: "../pantry"))
        XCTAssertEqual(Bundle.main.bundleIdentifier, ProcessInfo.processInfo.processName)
        XCTAssertNotEqual(FileProtectionType.complete, .none)
    }

    func testAnNSSetConvertsThroughAnInitializer() {
        let tag = Tag(context: context)
        XCTAssertEqual(Optional(NSSet(object: tag)).flatMap(Set<Tag>.init), [tag])
    }
}
