import CoreData
import Testing

extension NSManagedObjectContext {
    /// The IDs that the batch reports.
    @discardableResult
    func batchDelete(_ entity: String, where format: String? = nil) throws -> [NSManagedObjectID] {
        let request = NSBatchDeleteRequest(fetchRequest: NSFetchRequest(entityName: entity))
        request.fetchRequest.predicate = format.map { NSPredicate(format: $0) }
        request.resultType = .resultTypeObjectIDs
        return try #require((try execute(request) as? NSBatchDeleteResult)?.result as? [NSManagedObjectID])
    }

    @discardableResult
    func batchUpdate(_ values: [AnyHashable: Any], where format: String? = nil) throws -> [NSManagedObjectID] {
        let request = NSBatchUpdateRequest(entityName: "Item")
        request.predicate = format.map { NSPredicate(format: $0) }
        request.propertiesToUpdate = values
        request.resultType = .updatedObjectIDsResultType
        return try #require((try execute(request) as? NSBatchUpdateResult)?.result as? [NSManagedObjectID])
    }

    @discardableResult
    func batchInsert(_ objects: [[String: Any]]) throws -> [NSManagedObjectID] {
        let request = NSBatchInsertRequest(entityName: "Item", objects: objects)
        request.resultType = .objectIDs
        return try #require((try execute(request) as? NSBatchInsertResult)?.result as? [NSManagedObjectID])
    }
}

extension Scene {
    /// What the store holds, as "name value" for each item in order of name.
    func stored(_ key: String = "rank") throws -> [String] {
        try elsewhere { try $0.all("Item").map { "\($0.label) \($0[key] ?? "nil")" } }
    }

    /// Saves the items "a", "b" and "c", of ranks 1 to 3.
    func addItems() throws {
        try context.batchInsert([["name": "a", "rank": 1], ["name": "b", "rank": 2], ["name": "c", "rank": 3]])
    }
}
