import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite

extension StoreRequest {
    /// The request for a copy of this store. The copy has this store's key, unless its options give another or `NSNull`.
    ///
    /// - Throws: An error if the copy would be plain text on a server, and its options do not ask for that.
    func copy(ofType type: String, at url: URL, options given: [AnyHashable: Any]?) throws -> StoreRequest {
        let name = NSSQLiteEncryptionKeyOption
        var options = given
        if given?[name] is NSNull {
            options?[name] = nil
        } else if given?[name] == nil, let key = self.options?[name], type != NSInMemoryStoreType,
            !SQLiteFile.isInMemory(url)
        {
            guard type == NSSQLiteStoreType, !url.isOfPostgres else {
                throw ErrorCode.featureUnsupported.error(
                    "The store is encrypted, and a store of type \(type) cannot be. To decrypt it, pass NSNull() "
                        + "for \(name).")
            }
            options = (given ?? [:]).merging([name: key]) { $1 }
        }
        return try StoreRequest(type: type, url: url, options: options)
    }
}

extension NSPersistentStore {
    /// The request that it was added with.
    final var request: StoreRequest { get throws { try StoreRequest(type: type, url: url, options: options) } }

    /// Nil for the default one.
    final var namedConfiguration: String? {
        configurationName == NSManagedObjectModel.defaultConfigurationName ? nil : configurationName
    }
}
