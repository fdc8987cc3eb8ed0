/// What `SwiftData` needs of the coordinator behind a container.
extension NSPersistentStoreCoordinator {
    /// A function that makes objects of the entity at this index of the schema. They have yet to be inserted.
    package final func objectMaker(forEntityAt index: Int) throws -> @Sendable () -> NSManagedObject {
        let entity = try runtime.get().entities[index]
        return { entity.makeObject() }
    }
}
