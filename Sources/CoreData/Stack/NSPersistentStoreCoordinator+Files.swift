import Foundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataStorage

extension NSPersistentStoreCoordinator {
    /// Reads a store's metadata without a model, and without changing the file.
    public class func metadataForPersistentStore(
        ofType storeType: String, at url: URL, options: [AnyHashable: Any]? = nil
    ) throws -> [String: Any] {
        let request = try StoreRequest(type: storeType, url: url, options: options)
        if let server = request.server {
            guard let contents = try server.contents(at: url, options: request.serverOptions) else {
                throw try request.error(.fileReadNoSuchFile, "There is no store.")
            }
            return contents.metadata.values
        }
        return try request.customClass?.metadataForPersistentStore(with: url)
            ?? SQLiteFile.metadata(at: request.file(), key: request.key).values
    }

    /// The same as `metadataForPersistentStore(ofType:at:options:)`.
    public class func metadataForPersistentStore(
        type storeType: NSPersistentStore.StoreType, at storeURL: URL, options: [AnyHashable: Any]? = nil
    ) throws -> [String: Any] {
        try metadataForPersistentStore(ofType: storeType.rawValue, at: storeURL, options: options)
    }

    /// Writes a store's metadata at once. Core Data's own keys cannot be removed.
    public class func setMetadata(
        _ metadata: [String: Any]?, forPersistentStoreOfType storeType: String, at url: URL,
        options: [AnyHashable: Any]? = nil
    ) throws {
        let request = try StoreRequest(type: storeType, url: url, options: options)
        if let custom = request.customClass { return try custom.setMetadata(metadata, forPersistentStoreAt: url) }
        if let server = request.server {
            return try server.setMetadata(StoreMetadata(metadata ?? [:]), at: url, options: request.serverOptions)
        }
        try SQLiteFile.setMetadata(StoreMetadata(metadata ?? [:]), at: request.file(), options: request.sqliteOptions)
    }

    /// The same as `setMetadata(_:forPersistentStoreOfType:at:options:)`.
    public class func setMetadata(
        _ metadata: [String: Any]?, type storeType: NSPersistentStore.StoreType, at storeURL: URL,
        options: [AnyHashable: Any]? = nil
    ) throws {
        try setMetadata(metadata, forPersistentStoreOfType: storeType.rawValue, at: storeURL, options: options)
    }

    /// Deletes a store's data with its log and external files, and removes it from this coordinator if it is there.
    ///
    /// As on Apple's platforms, empty files keep the names of the store and its log, and the caller may delete them.
    ///
    /// - Throws: An error that names the cause. The coordinator then still has the store.
    public func destroyPersistentStore(at url: URL, ofType storeType: String, options: [AnyHashable: Any]? = nil) throws
    {
        let request = try StoreRequest(type: storeType, url: url, options: options)
        let file = storeType == NSInMemoryStoreType || request.server != nil ? nil : try request.file()
        try performAndWait {
            // Several stores that are never written may have the same URL.
            let open = persistentStores.filter { $0.isAt(url) }
            let store = open.first { $0.type == storeType } ?? open.first
            // A server drops no table that a pinned generation is reading.
            try remove(store, closingFirst: request.server != nil) {
                if let file { try SQLiteFile.empty(at: file, options: request.sqliteOptions) }
                try request.server?.destroy(at: url, options: request.serverOptions)
            }
        }
    }

    /// The same as `destroyPersistentStore(at:ofType:options:)`.
    public func destroyPersistentStore(
        at url: URL, type storeType: NSPersistentStore.StoreType, options: [AnyHashable: Any]? = nil
    ) throws {
        try destroyPersistentStore(at: url, ofType: storeType.rawValue, options: options)
    }

    /// Makes the destination a complete copy of the source, with its log and external files. The source may be in use.
    ///
    /// If this coordinator has the destination open, that store is removed; add it again to see the copy. Others who
    /// have it open can no longer save, and must open it again too.
    ///
    /// The copy has the source's permissions and `NSSQLiteEncryptionKeyOption`, unless its options give another key or
    /// `NSNull()`. With one URL for both, the store gets the destination's key, or none, in place and wholly or not at
    /// all. It must not be open elsewhere then.
    ///
    /// - Throws: An error that names the cause, such as a missing external file. The destination is then as it was, and
    ///   the coordinator still has it.
    public func replacePersistentStore(
        at destinationURL: URL, destinationOptions: [AnyHashable: Any]? = nil, withPersistentStoreFrom sourceURL: URL,
        sourceOptions: [AnyHashable: Any]? = nil, ofType storeType: String
    ) throws {
        let source = try StoreRequest(type: storeType, url: sourceURL, options: sourceOptions)
        let isInPlace = SQLiteFile.isSameFile(try source.file(), destinationURL)
        // In place there is no copy, and the one purpose of leaving the key out is to decrypt.
        let original = isInPlace ? try StoreRequest(type: storeType, url: sourceURL, options: nil) : source
        let destination = try original.copy(ofType: storeType, at: destinationURL, options: destinationOptions)
        try performAndWait {
            // A source that is no store must not cost the caller the open one.
            _ = try SQLiteFile.metadata(at: source.file(), key: source.key)
            try remove(persistentStore(for: destinationURL), closingFirst: isInPlace) {
                try SQLiteFile.replace(
                    at: destination.file(), withStoreAt: source.file(), sourceKey: source.key,
                    options: destination.sqliteOptions)
            }
        }
    }

    /// The same as the form with `ofType`.
    public func replacePersistentStore(
        at destinationURL: URL, destinationOptions: [AnyHashable: Any]? = nil, withPersistentStoreFrom sourceURL: URL,
        sourceOptions: [AnyHashable: Any]? = nil, type sourceType: NSPersistentStore.StoreType
    ) throws {
        try replacePersistentStore(
            at: destinationURL, destinationOptions: destinationOptions, withPersistentStoreFrom: sourceURL,
            sourceOptions: sourceOptions, ofType: sourceType.rawValue)
    }

    /// Removes a store once `change` has put an end to its contents, so that a failure leaves its objects valid.
    ///
    /// A store whose own connections would be in the way is removed first, and added again after a failure.
    private func remove(_ store: NSPersistentStore?, closingFirst: Bool, after change: () throws -> Void) throws {
        guard let store, let position = persistentStores.firstIndex(of: store) else { return try change() }
        guard try closingFirst || store.request.sqliteOptions.locksExclusively else {
            try change()
            return try remove(store)
        }
        try remove(store)
        do {
            try change()
        } catch {
            let again = try? addPersistentStore(
                ofType: store.type, configurationName: store.namedConfiguration, at: store.url, options: store.options)
            // The order decides which store a new object goes to.
            if let again { try move(again, to: position) }
            throw error
        }
    }
}
