import Foundation
import OpenCoreDataTestSupport
import Synchronization

@testable import CoreData

/// An empty store of the `GraphModel` that counts the queries it runs.
final class GraphStack {
    private final class Counter: Sendable {
        let value: Atomic<Int> = Atomic(0)
    }

    static let types: [String] = [NSSQLiteStoreType, NSInMemoryStoreType] + StoreKind.servers.map(\.type.rawValue)

    let coordinator: NSPersistentStoreCoordinator = NSPersistentStoreCoordinator(managedObjectModel: GraphModel.make())
    private let directory: TemporaryDirectory
    private let selects: Counter = Counter()

    init(_ type: String) throws {
        directory = try TemporaryDirectory()
        let trace: @Sendable (String) -> Void = { [selects] statement in
            if statement.hasPrefix("SELECT") { selects.value.add(1, ordering: .relaxed) }
        }
        let isOnServer = type == NSPostgreSQLStoreType
        try coordinator.addPersistentStore(
            ofType: type, configurationName: nil, at: isOnServer ? TestServer.newURL() : directory.file("Graph.sqlite"),
            options: [
                NSSQLitePragmasOption: isOnServer ? [:] : ["synchronous": "OFF"], StoreRequest.traceOption: trace,
            ])
    }

    /// Runs `body` on the queue of a new context.
    func withContext<Result>(_ body: (NSManagedObjectContext) throws -> Result) rethrows -> Result {
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        return try context.performAndWait { try body(context) }
    }

    /// The same, for a context with this many ancestors.
    func withContext<Result>(depth: Int, _ body: (NSManagedObjectContext) throws -> Result) rethrows -> Result {
        let context = (0..<depth).reduce(withContext { $0 }) { parent, _ in parent.makeChild() }
        return try context.performAndWait { try body(context) }
    }

    func queryCount(during body: () throws -> Void) rethrows -> Int {
        let before = selects.value.load(ordering: .relaxed)
        try body()
        return selects.value.load(ordering: .relaxed) - before
    }
}

extension NSManagedObject {
    var graphSerial: Int { value(forKey: "serial") as? Int ?? -1 }

    /// The objects that a relationship of any shape leads to.
    func graphDestinations(_ key: String) -> [NSManagedObject] {
        switch value(forKey: key) {
        case let object as NSManagedObject: [object]
        case let list as NSOrderedSet: list.array.compactMap { $0 as? NSManagedObject }
        case let set as NSSet: set.allObjects.compactMap { $0 as? NSManagedObject }
        default: []
        }
    }
}
