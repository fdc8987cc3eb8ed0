import Foundation
import OpenCoreDataFoundation

/// An object whose properties predicates and sort descriptors read from a table.
package protocol KeyTable: KeyValueCoding, NSObjectProtocol {
    /// The class that declares the conformance.
    associatedtype Subject

    static var readers: [String: @Sendable (Subject) -> Any?] { get }
}

extension KeyTable {
    package func checkKey(_ key: String) throws {
        if Self.readers[key] == nil { throw ErrorCode.general.error(Self.lacks(key)) }
    }

    package func value(forKey key: String) -> Any? {
        guard let read = Self.readers[key], let subject = self as? Subject else { fatalError(Self.lacks(key)) }
        return read(subject)
    }

    package func setValue(_ value: Any?, forKey key: String) { fatalError("\(Self.self) cannot be changed by key.") }

    private static func lacks(_ key: String) -> String {
        "\(Self.self) has no key \"\(key)\".\(Suggestion.sentence(for: key, among: readers.keys))"
    }
}

extension NSManagedObjectID: KeyTable {
    package static let readers: [String: @Sendable (NSManagedObjectID) -> Any?] = [
        "entity": { $0.entity }, "isTemporaryID": { NSNumber(value: $0.isTemporaryID) },
    ]
}

extension NSEntityDescription: KeyTable {
    package static let readers: [String: @Sendable (NSEntityDescription) -> Any?] = [
        "name": { $0.name }, "managedObjectClassName": { $0.managedObjectClassName }, "userInfo": { $0.userInfo },
    ]
}

extension NSPropertyDescription: KeyTable {
    package static let readers: [String: @Sendable (NSPropertyDescription) -> Any?] = [
        "name": { $0.name }, "entity": { $0.owner }, "userInfo": { $0.userInfo },
    ]
}
