import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQLite

/// The key of an encrypted SQLite store: a passphrase as a string, or 32 random bytes as data. Apple has none.
///
///     description.setOption(passphrase as NSString, forKey: NSSQLiteEncryptionKeyOption)
///
/// A new store is encrypted with it, and so is a copy, unless its options give another key or `NSNull()`. To encrypt an
/// existing store, change its key or decrypt it, use `replacePersistentStore`.
///
/// A wrong key throws `NSFileReadNoPermissionError`, and a key for a store that is not encrypted
/// `NSPersistentStoreTypeMismatchError`. Without the package trait `SQLCipher`, any key throws.
public let NSSQLiteEncryptionKeyOption: String = "NSSQLiteEncryptionKeyOption"

/// A `FileProtectionType`. Any but `.none` makes a SQLite store's files private to the user. It does not encrypt them.
public let NSPersistentStoreFileProtectionKey: String = "NSPersistentStoreFileProtectionKey"

extension EncryptionKey {
    /// Nil for a value of another type.
    init?(option value: Any) throws {
        if let key = value as? EncryptionKey {
            self = key
            return
        }
        switch Constant(value) {
        case .string(let passphrase): try self.init(passphrase: passphrase)
        case .data(let data): try self.init(raw: data)
        default: return nil
        }
    }

    /// The options that open a store with this key.
    package var storeOptions: [AnyHashable: Any] { [NSSQLiteEncryptionKeyOption: self] }
}

extension FileProtectionType {
    /// Nil for anything but a level or its name.
    init?(option value: Any) {
        var name = (value as? FileProtectionType)?.rawValue
        if case .string(let text) = Constant(value) { name = text }
        guard let name, name.hasPrefix("NSFileProtection") else { return nil }
        self.init(rawValue: name)
    }
}

extension FileProtectionType: @retroactive Hashable {}

/// Lets `FileProtectionType.complete as NSObject` build, as it does on Apple's platforms.
extension FileProtectionType: @retroactive _ObjectiveCBridgeable {
    /// For the compiler: the level's name.
    public func _bridgeToObjectiveC() -> NSString { NSString(string: rawValue) }

    /// For the compiler: the level of this name.
    public static func _forceBridgeFromObjectiveC(_ source: NSString, result: inout FileProtectionType?) {
        result = FileProtectionType(rawValue: source as String)
    }

    /// For the compiler. Any string is taken for a name.
    public static func _conditionallyBridgeFromObjectiveC(_ source: NSString, result: inout FileProtectionType?) -> Bool
    {
        _forceBridgeFromObjectiveC(source, result: &result)
        return true
    }

    /// For the compiler. Nil is taken for the empty name.
    public static func _unconditionallyBridgeFromObjectiveC(_ source: NSString?) -> FileProtectionType {
        FileProtectionType(rawValue: (source ?? "") as String)
    }
}
