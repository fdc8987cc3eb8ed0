import CoreData
import OpenCoreDataCSQLite
import OpenCoreDataTestSupport
import Testing

/// A coordinator and a context on a SQLite file, or a PostgreSQL store, that others may have open too.
final class Peer {
    static var tracking: [String: Any] { [NSPersistentHistoryTrackingKey: true] }
    static var migrating: [String: Any] {
        [NSMigratePersistentStoresAutomaticallyOption: true, NSInferMappingModelAutomaticallyOption: true]
    }

    let url: URL
    let coordinator: NSPersistentStoreCoordinator
    let store: NSPersistentStore
    let context: NSManagedObjectContext = NSManagedObjectContext(.privateQueue)

    init(_ url: URL, model: NSManagedObjectModel = ModelBuilder.owners().build(), _ options: [String: Any] = tracking)
        throws
    {
        self.url = url
        coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        store = try coordinator.addPersistentStore(
            type: url.isFileURL ? .sqlite : .postgreSQL, at: url, options: options)
        context.persistentStoreCoordinator = coordinator
    }

    /// Runs the body on the context's queue, with a new store.
    static func run(
        _ model: ModelBuilder = .owners(), _ options: [String: Any] = tracking,
        _ body: (Peer, NSManagedObjectContext) throws -> Void
    ) throws {
        let directory = try TemporaryDirectory()
        defer { withExtendedLifetime(directory) {} }
        let peer = try Peer(directory.file("Store.sqlite"), model: model.build(), options)
        try peer.context.performAndWait { try body(peer, peer.context) }
    }

    var token: NSPersistentHistoryToken? { coordinator.currentPersistentHistoryToken(fromStores: nil) }

    /// Saves each item in a transaction of its own.
    func save(_ names: String..., as author: String? = nil) throws {
        try context.performAndWait {
            context.transactionAuthor = author
            for name in names {
                context.add("Item", name)
                try context.save()
            }
        }
    }

    func close() throws { try coordinator.remove(store) }
}

extension NSManagedObjectContext {
    func result<Result>(_ request: NSPersistentHistoryChangeRequest, as type: NSPersistentHistoryResultType) throws
        -> Result
    {
        request.resultType = type
        let result = try #require(try performAndWait { try execute(request) } as? NSPersistentHistoryResult)
        #expect(result.resultType == type)
        return try #require(result.result as? Result)
    }

    func history(after token: NSPersistentHistoryToken? = nil) throws -> [NSPersistentHistoryTransaction] {
        try result(.fetchHistory(after: token), as: .transactionsAndChanges)
    }

    func numbers(_ request: NSPersistentHistoryChangeRequest = .fetchHistory(after: .distantPast)) throws -> [Int64] {
        (try result(request, as: .transactionsOnly) as [NSPersistentHistoryTransaction]).map(\.transactionNumber)
    }

    /// The changes of the newest transaction, such as "update Item name rank", sorted.
    func lastChanges() throws -> [String] {
        try #require(try history().last?.changes).map { change in
            let properties = change.updatedProperties?.map(\.name).sorted() ?? []
            return (["\(change.changeType)", change.changedObjectID.entity.name ?? ""] + properties).joined(
                separator: " ")
        }.sorted()
    }
}

/// Runs statements through SQLite itself, and gives each result with "|" between its columns.
@discardableResult func plainSQL(_ url: URL, _ statements: String...) throws -> [String] {
    var database: OpaquePointer?
    defer { sqlite3_close(database) }
    try #require(sqlite3_open_v2(url.path, &database, SQLITE_OPEN_READWRITE, nil) == SQLITE_OK)
    var results: [String] = []
    for text in statements {
        var statement: OpaquePointer?
        try #require(sqlite3_prepare_v2(database, text, -1, &statement, nil) == SQLITE_OK, "\(text)")
        while sqlite3_step(statement) == SQLITE_ROW {
            let columns = (0..<sqlite3_column_count(statement)).map { sqlite3_column_text(statement, $0) }
            results.append(columns.map { $0.map { String(cString: $0) } ?? "" }.joined(separator: "|"))
        }
        try #require(sqlite3_finalize(statement) == SQLITE_OK, "\(text)")
    }
    return results
}
