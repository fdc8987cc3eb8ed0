import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSPersistentStoreCoordinator {
    final func move(_ store: NSPersistentStore, to url: URL, options: [AnyHashable: Any]?, as storeType: String) throws
        -> NSPersistentStore
    {
        try performAndWait {
            let origin = try store.request
            let request = try origin.copy(ofType: storeType, at: url, options: options)
            guard persistentStores.contains(store), let source = store.backing, request.customClass == nil else {
                throw ErrorCode.storeOperation.error(
                    "Only a store of this coordinator can be moved, and only from one built-in type to another."
                )
            }
            let file = request.type == NSSQLiteStoreType && !SQLiteFile.isInMemory(url) ? try request.file() : nil
            guard file == nil || persistentStore(for: url) == nil else {
                throw ErrorCode.storeOperation.error(file: url, "The coordinator has the destination open already.")
            }
            try source.requireEveryRow()
            // Set only where the move makes the file, which a failure then takes back.
            var (newFile, wasEmpty): (URL?, Bool) = (nil, false)
            var added: NSPersistentStore?
            do {
                try source.retire {
                    wasEmpty = file.map(SQLiteFile.isEmpty) ?? false
                    if let file, wasEmpty || !FileManager.default.fileExists(atPath: file.path) { newFile = file }
                    let isFilled = try newFile.map { try store.prepareCopy(at: $0, from: origin, as: request) } ?? false
                    let copy = try addPersistentStore(
                        ofType: storeType, configurationName: store.namedConfiguration, at: url,
                        options: request.options)
                    added = copy
                    let (old, new) = try isFilled ? source.unchangedKeys() : copy.addObjects(of: source, in: store)
                    let ids = MovedIDs(
                        old: old, new: new, from: store.origin, to: copy.origin, model: try runtime.get())
                    postStoresDidChange([NSUUIDChangedPersistentStoresKey: [store, copy, ids]])
                }
            } catch {
                if let added { try? remove(added) }
                if let newFile {
                    let undo = wasEmpty ? SQLiteFile.empty : SQLiteFile.destroy
                    try? undo(newFile, SQLiteOptions(key: request.key))
                }
                throw error
            }
            // An observer may have removed it already.
            if persistentStores.contains(store) { try remove(store) }
            guard let added else { preconditionFailure("A move that succeeds has added a store.") }
            return added
        }
    }

    /// The same as `migratePersistentStore(_:to:options:withType:)`.
    @discardableResult
    public func migratePersistentStore(
        _ store: NSPersistentStore, to storeURL: URL, options: [AnyHashable: Any]? = nil,
        type storeType: NSPersistentStore.StoreType
    ) throws -> NSPersistentStore {
        try migratePersistentStore(store, to: storeURL, options: options, withType: storeType.rawValue)
    }
}

/// The key of each object in the old store, and in the new one.
private typealias MovedKeys = (old: [ObjectKey], new: [ObjectKey])

extension NSPersistentStore {
    private var appMetadata: [String: Any] { StoreMetadata(metadata).appValues }

    /// Makes the file for a copy of this store, which is retired. Returns whether that holds the objects already.
    fileprivate func prepareCopy(at file: URL, from origin: StoreRequest, as request: StoreRequest) throws -> Bool {
        guard type == NSSQLiteStoreType, !SQLiteFile.isInMemory(url) else { return false }
        guard !origin.sqliteOptions.locksExclusively else {
            try SQLiteFile.reserve(file, forCopyOf: origin.file())
            return false
        }
        // A copy of the file keeps history and unknown tables, and needs no memory.
        try SQLiteFile.replace(
            at: file, withStoreAt: origin.file(), sourceKey: origin.key, isSourceLocked: !origin.isReadOnly,
            options: request.sqliteOptions)
        let metadata = StoreMetadata(appMetadata.merging([NSStoreUUIDKey: UUID().uuidString]) { $1 })
        try SQLiteFile.setMetadata(metadata, at: file, options: request.sqliteOptions)
        return true
    }

    fileprivate func addObjects(of source: any Store, in store: NSPersistentStore) throws -> MovedKeys {
        guard let backing else { preconditionFailure("The destination is of a built-in type.") }
        var old: [ObjectKey] = []
        var changes = try ChangeSet(copying: source, originals: &old)
        changes.metadata = StoreMetadata(metadata.merging(store.appMetadata) { $1 })
        let keys = try backing.add(changes)
        return (old, changes.inserts.map { keys[$0.key] })
    }
}

extension Store {
    fileprivate func unchangedKeys() throws -> MovedKeys {
        let all = try schema.entities.filter { $0.parent == nil }.flatMap { try keys(matching: Query(entity: $0)) }
        return (all, all)
    }

    fileprivate func add(_ changes: ChangeSet) throws -> KeyAssignment {
        do {
            return try save(changes)
        } catch SaveConflict.uniqueness(let entity, let properties) {
            throw ErrorCode.constraintConflict.error(
                "Both stores have an object of \(entity.name) with the same "
                    + "\(properties.map(\.name).joined(separator: " and ")), which must be unique.")
        }
    }
}
