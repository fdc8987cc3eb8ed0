import CoreData

/// A store in a temporary folder, which either side can open.
final class Store {
    nonisolated(unsafe) static let model: NSManagedObjectModel = NSPersistentContainer(name: "Bench").managedObjectModel
    static var options: [String: Any] { [NSSQLitePragmasOption: ["synchronous": "NORMAL"]] }

    let folder: URL = FileManager.default.temporaryDirectory.appendingPathComponent("Bench-\(UUID().uuidString)")

    init(records count: Int = 0) throws {
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
        try withContext { _ in }
        RawRecord.insert((0..<count).lazy.map { RawRecord($0) }, into: Database(url))
    }

    init(copying other: Store) throws { try FileManager.default.copyItem(at: other.folder, to: folder) }

    deinit { try? FileManager.default.removeItem(at: folder) }

    var url: URL { folder.appendingPathComponent("Store.sqlite") }

    var checksum: Int64 { RawRecord.checksum(of: self) }

    /// Runs the body on a new stack, whose connections are open already.
    static func withContext<Result>(
        type: NSPersistentStore.StoreType = .sqlite, at url: URL, options: [String: Any] = options,
        _ body: (NSManagedObjectContext) throws -> Result
    ) throws -> Result {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        let store = try coordinator.addPersistentStore(
            type: type, at: url, options: url.isFileURL ? options : [:])
        defer { try? coordinator.remove(store) }
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        return try context.performAndWait {
            _ = try context.count(for: Record.request(NSPredicate(format: "code == -1")))
            return try body(context)
        }
    }

    func withContext<Result>(
        type: NSPersistentStore.StoreType = .sqlite, _ body: (NSManagedObjectContext) throws -> Result
    ) throws -> Result {
        try Self.withContext(type: type, at: url, body)
    }
}
