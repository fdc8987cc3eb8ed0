import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Going between IDs, keys, rows and the graph's one object for each.
extension ObjectGraph {
    /// The object if the graph has it already. It never goes to the store.
    package func registeredObject(for objectID: NSManagedObjectID) -> NSManagedObject? {
        key(for: objectID).flatMap(registeredObject)
    }

    /// The object, as a fault if the graph does not have it. An ID of another store gives a deleted placeholder.
    package func object(with objectID: NSManagedObjectID) -> NSManagedObject {
        if let key = key(for: objectID) { return object(for: key) }
        let placeholder = objectID.runtime.makeObject()
        placeholder.cachedID = objectID
        placeholder.row = objectID.runtime.emptyRow
        placeholder.detach()
        placeholder.state.didLearnOfDeletion()
        return placeholder
    }

    /// The object with its values loaded.
    package func existingObject(with objectID: NSManagedObjectID) throws -> NSManagedObject {
        guard let key = key(for: objectID) else { throw Self.missingObject(objectID) }
        let object = object(for: key)
        guard try object.state.hasRow || load(object), !object.isInaccessible else {
            throw Self.missingObject(objectID)
        }
        object.fireFreshFault()
        return object
    }

    static func missingObject(_ id: NSManagedObjectID) -> NSError {
        ErrorCode.referentialIntegrity.error("The object \(id.uriRepresentation()) is not in the store.")
    }

    /// The key under which this graph knows the ID's object, or nil for an ID of another store or model.
    func key(for givenID: NSManagedObjectID) -> ObjectKey? {
        // An ancestor may save the object at any moment. Catching up after the ID was read makes sure that the
        // graph has given a permanent key to its own object before it looks for that key.
        var id: NSManagedObjectID
        repeat { id = givenID.temporaryKey?.permanentID ?? givenID } while upstream.catchUp()
        // An object that was deleted and brought back is waiting for another permanent key.
        if id !== givenID, id.runtime.schema === runtime?.schema, registeredObject(for: givenID.key)?.key == givenID.key
        {
            return givenID.key
        }
        guard let schema = runtime?.schema,
            let entity = id.runtime.schema === schema ? id.runtime.entity : schema.entity(named: id.runtime.entity.name)
        else { return nil }
        let key: ObjectKey?
        if let reference = id.reference {
            let origin = currentStores()?.entries.first { $0.origin.identifier == id.origin?.identifier }?.origin
            key = origin?.key(for: reference, of: entity.index)
        } else {
            key = id.runtime.schema === schema ? id.key : nil
        }
        return key.map { registeredObject(for: $0)?.key ?? $0 }
    }

    func objectID(for key: ObjectKey) -> NSManagedObjectID {
        if key.isTemporary, let object = registeredObject(for: key) { return object.objectID }
        return NSManagedObjectID(
            key: key, runtime: requiredRuntime.entities[key.entity], origin: attachedStores?.origin(of: key))
    }

    func registeredObject(for key: ObjectKey) -> NSManagedObject? {
        runtime.flatMap { identityMap.object(for: ObjectKey(entity: $0.roots[key.entity], number: key.number)) }
    }

    func object(for key: ObjectKey) -> NSManagedObject {
        if let object = registeredObject(for: key) { return object }
        let entity = requiredRuntime.entities[key.entity]
        let object = entity.makeObject()
        object.becomeFault(for: key, origin: attachedStores?.origin(of: key), row: entity.emptyRow)
        register(object)
        return object
    }

    /// The object of a fetched row. One that has been read keeps its values.
    func object(for row: Row) -> NSManagedObject {
        let object = object(for: row.key)
        offer(row, to: object)
        return object
    }

    private func offer(_ row: Row, to object: NSManagedObject) {
        if refreshesOutdatedObjects, !object.isFault, object.row.version != row.version {
            hooks?.refresh(object, mergeChanges: true)
        }
        guard object.isFault, object.change == .none, object.fits(row) else { return }
        // Relationships that were prefetched for the fault belong to the row that it had then, and go with it.
        if object.state.hasRow,
            object.row.version != row.version
                || (upstream.hasUnsavedRows && !row.changedSlots(since: object.row).isEmpty)
        {
            object.turnIntoFault(keepingTransients: true)
        }
        object.attach(row)
        if expiresRows { object.startAging() }
    }

    /// Whether the values that a fault is given ahead of its use can grow too old.
    var expiresRows: Bool { hooks?.stalenessInterval ?? -1 >= 0 }

    func register(_ object: NSManagedObject) {
        identityMap.add(object)
        adopt(object)
    }

    /// What registering does besides the entry in the identity map.
    @inline(__always)
    func adopt(_ object: NSManagedObject) {
        if journal != nil { object.state.didJoinJournal() }
        retained?.add(object)
    }

    func unregister(_ objects: [NSManagedObject]) {
        guard !objects.isEmpty else { return }
        for object in objects {
            pending.setChange(.none, of: object)
            object.detach()
        }
        departures.add(objects)
        _ = retained?.noteDepartures(objects.count)
    }
}

extension NSManagedObject {
    /// False when a link or an ID claims another entity than the row has.
    final func fits(_ row: Row) -> Bool { runtime.entity.subtree.contains(row.key.entity) }
}
