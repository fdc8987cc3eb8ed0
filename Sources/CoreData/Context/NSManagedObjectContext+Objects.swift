import Foundation

extension NSManagedObjectContext {
    /// The object if the context has it already. It never goes to the store.
    public func registeredObject(for objectID: NSManagedObjectID) -> NSManagedObject? {
        graph.registeredObject(for: objectID)
    }

    /// The object, as a fault if the context does not have it. If there is no such object, the fault acts as deleted.
    public func object(with objectID: NSManagedObjectID) -> NSManagedObject { graph.object(with: objectID) }

    /// The object with its values loaded.
    ///
    /// - Throws: `NSManagedObjectReferentialIntegrityError` when there is no such object.
    public func existingObject(with objectID: NSManagedObjectID) throws -> NSManagedObject {
        try graph.existingObject(with: objectID)
    }

    /// Gives new objects the IDs that they will have once saved.
    public func obtainPermanentIDs(for objects: [NSManagedObject]) throws {
        try graph.upstream.reserveKeys(for: objects)
    }

    /// Says which of the coordinator's stores a new object is saved to.
    ///
    /// Without it, the object goes to the store of the objects that it is linked to, or else to the first writable one
    /// that has its entity. An object with a permanent ID has its store already, and cannot be moved.
    public func assign(_ object: Any, to store: NSPersistentStore) {
        guard let object = object as? NSManagedObject, object.graph === graph else {
            fatalError("Only an object of this context can be assigned to a store.")
        }
        graph.assign(object, to: store)
    }
}
