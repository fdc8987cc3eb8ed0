import OpenCoreDataCSQLite
import OpenCoreDataTestSupport
import Testing

@testable import CoreData

/// A copy of a corpus store, with the model that fits it.
struct CorpusStore {
    /// The values of one object's stored properties, but for the derived ones.
    struct Record: Equatable {
        var attributes: [String: Constant] = [:]
        var toOnes: [String: [URL]] = [:]
        var toManys: [String: [URL]] = [:]

        init(_ object: NSManagedObject) {
            object.willAccessValue(forKey: nil)
            for (name, attribute) in object.entity.attributesByName
            where !attribute.isTransient && !(attribute is NSDerivedAttributeDescription) {
                // The apps' own transformers are not here, so transformables are compared as stored.
                attributes[name] =
                    attribute.attributeType == .transformableAttributeType
                    ? object.row[object.property(named: name).slot].constant(as: .binary)
                    : Constant(object.value(forKey: name))
            }
            for (name, relationship) in object.entity.relationshipsByName where !relationship.isTransient {
                var uris = object.objectIDs(forRelationshipNamed: name).map { $0.uriRepresentation() }
                if !relationship.isOrdered { uris.sort { $0.absoluteString < $1.absoluteString } }
                if relationship.isToMany { toManys[name] = uris } else { toOnes[name] = uris }
            }
        }
    }

    let url: URL
    let model: NSManagedObjectModel
    private let directory: TemporaryDirectory

    init(_ entry: Corpus.Entry, in directory: TemporaryDirectory) throws {
        self.directory = directory
        url = try Corpus.copyStore(entry.url, into: directory)
        let metadata = try NSPersistentStore.metadataForPersistentStore(with: url)
        model =
            try entry.models.lazy.map(NSManagedObjectModel.init(validatingContentsOf:))
            .first { $0.isConfiguration(withName: nil, compatibleWithStoreMetadata: metadata) }
            ?? NSManagedObjectModel(validatingContentsOf: url)
    }

    static func contents(of context: NSManagedObjectContext) throws -> [URL: Record] {
        var records: [URL: Record] = [:]
        for entity in context.persistentStoreCoordinator?.managedObjectModel.entities ?? [] {
            let request = NSFetchRequest<NSManagedObject>()
            (request.entity, request.includesSubentities) = (entity, false)
            request.relationshipKeyPathsForPrefetching = Array(entity.relationshipsByName.keys)
            for object in try context.fetch(request) { records[object.objectID.uriRepresentation()] = Record(object) }
        }
        return records
    }

    /// Compares each stored derived value with what its expression gives for the object.
    static func checkDerivedValues(in context: NSManagedObjectContext) throws {
        for entity in context.persistentStoreCoordinator?.managedObjectModel.entities ?? [] {
            for case let attribute as NSDerivedAttributeDescription in entity.properties {
                let objects = try context.fetch(NSFetchRequest<NSManagedObject>(entityName: entity.name ?? ""))
                let computed = objects.map { attribute.derivationExpression?.expressionValue(with: $0, context: nil) }
                #expect(objects.map { Constant($0[attribute.name]) } == computed.map { Constant($0) })
            }
        }
    }

    /// Opens the store for the length of `body`, which runs on the context's queue.
    func open<Result>(_ body: (NSManagedObjectContext) throws -> Result) throws -> Result {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        let store = try coordinator.addPersistentStore(type: .sqlite, at: url)
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        let result = try context.performAndWait { try body(context) }
        try coordinator.remove(store)
        return result
    }

    func metadataKeys() throws -> Set<String> { Set(try NSPersistentStore.metadataForPersistentStore(with: url).keys) }

    /// The definitions of the tables and indexes, as SQLite itself gives them.
    func schema() throws -> String {
        var (database, statement): (OpaquePointer?, OpaquePointer?)
        defer {
            sqlite3_finalize(statement)
            sqlite3_close(database)
        }
        let query = "SELECT group_concat(sql, ';') FROM (SELECT sql FROM sqlite_master ORDER BY name)"
        try #require(sqlite3_open_v2(url.path, &database, SQLITE_OPEN_READONLY, nil) == SQLITE_OK)
        try #require(sqlite3_prepare_v2(database, query, -1, &statement, nil) == SQLITE_OK)
        try #require(sqlite3_step(statement) == SQLITE_ROW)
        return String(cString: sqlite3_column_text(statement, 0))
    }
}
