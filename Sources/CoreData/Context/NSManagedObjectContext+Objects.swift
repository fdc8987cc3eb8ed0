import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// The object if the context has it already. It never goes to the store.
    public func registeredObject(for objectID: NSManagedObjectID) -> NSManagedObject? {
        key(for: objectID).flatMap(registeredObject)
    }

    /// The object, as a fault if the context does not have it. If there is no such object, the fault acts as deleted.
    public func object(with objectID: NSManagedObjectID) -> NSManagedObject {
        if let key = key(for: objectID) { return object(for: key) }
        let entity = objectID.runtime
        let stranger = entity.makeObject()
        stranger.cachedID = objectID
        stranger.row = entity.emptyRow
        stranger.detach()
        stranger.change = .deleted
        return stranger
    }

    /// The object with its values loaded.
    ///
    /// - Throws: `NSManagedObjectReferentialIntegrityError` when there is no such object.
    public func existingObject(with objectID: NSManagedObjectID) throws -> NSManagedObject {
        guard let key = key(for: objectID) else { throw Self.missingObject(objectID) }
        let object = object(for: key)
        guard try object.flags.contains(.hasRow) || load(object), !object.isInaccessible else {
            throw Self.missingObject(objectID)
        }
        object.fireFreshFault()
        return object
    }

    /// Gives new objects the IDs that they will have once saved.
    public func obtainPermanentIDs(for objects: [NSManagedObject]) throws {
        try holdingAncestors { try reserveKeys(for: objects) }
    }

    private func reserveKeys(for objects: [NSManagedObject]) throws {
        var waiting = MemberList()
        var borrowed: [NSManagedObject] = []
        for object in objects where object.objectID.isTemporaryID {
            guard object.context === self else {
                throw ErrorCode.general.error("An object of \(object.runtime.entity.name) is not in this context.")
            }
            if !object.flags.contains(.stored) {
                waiting.append(object)
            } else if let parent {
                borrowed.append(parent.object(for: object.key))
            } else {
                throw Self.missingObject(object.objectID)
            }
        }
        if let parent, !borrowed.isEmpty {
            // The ancestor that has yet to save an object reserves its key, and tells the contexts below.
            try parent.reserveKeys(for: borrowed)
            for ancestor in ancestors { ancestor.adoptReservedKeys() }
            catchUp()
        }
        guard !waiting.isEmpty else { return }
        try reserveKeys(for: waiting.elements, finder: StoreFinder(self, stores: requiredStores()))
    }

    /// Has each new object's store set a key aside for it.
    final func reserveKeys(for waiting: [NSManagedObject], finder: StoreFinder) throws {
        var keys = KeyAssignment()
        for (entry, objects) in try finder.writableGroups(of: waiting) {
            for (object, key) in zip(objects, try entry.store.reserveKeys(for: objects)) {
                keys.assign(key.tagged(entry.member.tag), to: object.key)
            }
        }
        var renewal = Renewal()
        for object in waiting { renewal.assign(keys[object.key], to: object.key) }
        announce(renewal)
        // The objects keep their temporary keys until the save, since other unsaved rows hold those.
        for object in waiting {
            let key = keys[object.key]
            pending.reservedKeys.assign(key, to: object.key)
            registry.addAlias(key, for: object)
            let id = objectID(for: key)
            object.runtime.identityLock.withLock { _ in object.cachedID = id }
        }
        tellTrackers { $0.noteNewKeys(of: waiting) }
    }

    static func missingObject(_ id: NSManagedObjectID) -> NSError {
        ErrorCode.referentialIntegrity.error("The object \(id.uriRepresentation()) is not in the store.")
    }

    /// The key under which this context knows the ID's object, or nil for an ID of another store or model.
    final func key(for givenID: NSManagedObjectID) -> ObjectKey? {
        // The context must not see a permanent key before it has given that to the object.
        var id: NSManagedObjectID
        repeat { id = givenID.temporaryKey?.permanentID ?? givenID } while catchUp()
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

    final func objectID(for key: ObjectKey) -> NSManagedObjectID {
        if key.isTemporary, let object = registeredObject(for: key) { return object.objectID }
        return NSManagedObjectID(
            key: key, runtime: requiredRuntime.entities[key.entity], origin: attachedStores?.origin(of: key))
    }

    final func registeredObject(for key: ObjectKey) -> NSManagedObject? {
        runtime.flatMap { registry.object(for: ObjectKey(entity: $0.roots[key.entity], number: key.number)) }
    }

    final func object(for key: ObjectKey) -> NSManagedObject {
        if let object = registeredObject(for: key) { return object }
        let entity = requiredRuntime.entities[key.entity]
        let object = entity.makeObject()
        object.becomeFault(for: key, origin: attachedStores?.origin(of: key), row: entity.emptyRow)
        register(object)
        return object
    }

    /// The object of a fetched row. One that has been read keeps its values.
    final func object(for row: Row) -> NSManagedObject {
        let object = object(for: row.key)
        offer(row, to: object)
        return object
    }

    private func offer(_ row: Row, to object: NSManagedObject) {
        guard object.isFault, object.change == .none, object.fits(row) else { return }
        // What was prefetched for a fault belongs to the row that it had then.
        // A parent's unsaved changes do not show in the version.
        if object.flags.contains(.hasRow),
            object.row.version != row.version || (parent != nil && !row.changedSlots(since: object.row).isEmpty)
        {
            object.turnIntoFault(keepingTransients: true)
        }
        object.attach(row)
        if stalenessInterval >= 0 { object.startAging() }
    }

    final func register(_ object: NSManagedObject) {
        registry.add(object)
        adopt(object)
    }

    /// What registering does besides the entry in the identity map.
    @inline(__always)
    final func adopt(_ object: NSManagedObject) {
        if journal != nil { object.flags.insert(.journaled) }
        if retainsObjects { retained.append(object) }
    }

    final func unregister(_ objects: [NSManagedObject]) {
        guard !objects.isEmpty else { return }
        for object in objects {
            pending.setChange(.none, of: object)
            object.detach()
        }
        retained.removeAll { $0.flags.contains(.gone) }
        deletionCount += 1
    }
}

extension NSPersistentStore {
    /// The untagged keys, in the order of the objects.
    fileprivate func reserveKeys(for objects: [NSManagedObject]) throws -> [ObjectKey] {
        guard let backing else { return try (self as? NSIncrementalStore)?.permanentKeys(for: objects) ?? [] }
        let keys = try KeyAssignment(objects.map(\.key), schema: backing.schema) {
            try backing.reserveKeys(count: $1, for: $0)
        }
        return objects.map { keys[$0.key] }
    }
}

extension NSManagedObject {
    /// A fault whose row turned out to be gone.
    final var isInaccessible: Bool { change == .deleted && flags.contains(.stored) && row.key.number == 0 }

    /// False when a link or an ID claims another entity than the row has.
    final func fits(_ row: Row) -> Bool { runtime.entity.subtree.contains(row.key.entity) }
}
