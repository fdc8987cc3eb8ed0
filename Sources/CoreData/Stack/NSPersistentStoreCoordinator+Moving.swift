import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSPersistentStoreCoordinator {
    /// Copies a store's saved objects and the app's metadata to another place or type, and puts the copy in its place
    /// in this coordinator. The old store's files stay. A store that is at the URL already keeps its own objects too.
    ///
    /// The copy is encrypted only if the options have a key.
    ///
    /// - Throws: An error that names the cause. The coordinator then still has the old store.
    @discardableResult
    public func migratePersistentStore(
        _ store: NSPersistentStore, to url: URL, options: [AnyHashable: Any]? = nil, withType storeType: String
    ) throws -> NSPersistentStore {
        let request = try StoreRequest(type: storeType, url: url, options: options)
        return try performAndWait {
            guard persistentStores.contains(store), let source = store.backing, request.customClass == nil else {
                throw ErrorCode.storeOperation.error(
                    "Only a store of this coordinator can be moved, and only from one built-in type to another."
                )
            }
            let file = storeType == NSSQLiteStoreType ? try request.file() : nil
            guard file == nil || url.path == "/dev/null" || persistentStore(for: url) == nil else {
                throw ErrorCode.storeOperation.error(file: url, "The coordinator has the destination open already.")
            }
            let wasEmpty = file.map(SQLiteFile.isEmpty) ?? false
            let isNew = file.map { wasEmpty || !FileManager.default.fileExists(atPath: $0.path) } ?? false
            // A copy of the file keeps history and unknown tables, and needs no memory.
            let original = isNew && store.type == NSSQLiteStoreType && store.url?.path != "/dev/null" ? store.url : nil
            var added: NSPersistentStore?
            do {
                if let file, let original {
                    let key = try StoreRequest(type: store.type, url: original, options: store.options).key
                    try SQLiteFile.replace(
                        at: file, withStoreAt: original, sourceKey: key, options: request.sqliteOptions)
                    let metadata = StoreMetadata(store.copiedMetadata(as: UUID().uuidString))
                    try SQLiteFile.setMetadata(metadata, at: file, options: request.sqliteOptions)
                }
                let configuration = managedObjectModel.configurations.first { $0 == store.configurationName }
                let copy = try addPersistentStore(
                    ofType: storeType, configurationName: configuration, at: url, options: options)
                added = copy
                var (old, new): ([ObjectKey], [ObjectKey]) = ([], [])
                if original == nil, let destination = copy.backing {
                    var changes = try ChangeSet(copying: source, originals: &old)
                    changes.metadata = StoreMetadata(copy.metadata.merging(store.appMetadata) { $1 })
                    let keys = try destination.add(changes)
                    new = changes.inserts.map { keys[$0.key] }
                } else {
                    old = try source.schema.entities.filter { $0.parent == nil }.flatMap {
                        try source.keys(matching: Query(entity: $0))
                    }
                    new = old
                }
                let ids = MovedIDs(old: old, new: new, from: store.origin, to: copy.origin, model: try runtime.get())
                postStoresDidChange([NSUUIDChangedPersistentStoresKey: [store, copy, ids]])
                try remove(store)
                return copy
            } catch {
                if let added { try? remove(added) }
                if isNew, let file {
                    let undo = wasEmpty ? SQLiteFile.empty : SQLiteFile.destroy
                    try? undo(file, SQLiteOptions(key: request.key))
                }
                throw error
            }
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

extension NSPersistentStore {
    fileprivate var appMetadata: [String: Any] { StoreMetadata(metadata).appValues }

    fileprivate func copiedMetadata(as identifier: String) -> [String: Any] {
        appMetadata.merging([NSStoreUUIDKey: identifier]) { $1 }
    }
}

extension Store {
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
