import OpenCoreDataSchema

/// What `SwiftData` needs of the context behind a model context.
extension NSManagedObjectContext {
    /// Makes a fetch refresh the objects whose rows another writer has changed since they were read.
    package final func refreshOutdatedObjectsOnFetch() { graph.refreshesOutdatedObjects = true }

    /// Calls the block at the first change of an object since pending changes were last processed.
    package final func onFirstChange(_ block: @escaping () -> Void) { graph.events.onFirstChange = block }

    /// Merges what another context of the same coordinator has saved. Call it where the context may be used.
    package final func merge(_ saved: SavedIDs) { merge(saved, isFromFamily: false, mayLackNullifications: false) }

    /// Nil if the model has no such entity. The address of another store gives an ID that names no object.
    package final func objectID(for address: ObjectAddress) -> NSManagedObjectID? {
        let model = graph.requiredRuntime
        guard let entity = model.schema.entity(named: address.entityName)?.index else { return nil }
        let origin = address.store.flatMap { name in stores?.entries.first { $0.origin.isNamed(name) }?.origin }
        let key =
            address.store == nil
            ? ObjectKey(entity: entity, number: address.number)
            : origin?.key(for: .integer(address.number), of: entity) ?? .temporary(entity: entity)
        return NSManagedObjectID(key: key, runtime: model.entities[entity], origin: origin)
    }
}
