import Foundation

/// Keyed archiving that throws.
///
/// Linux's archivers trap on a class that secure coding forbids, so they run without it and the checks are made here.
struct KeyedCoding: Sendable {
    let allowedClasses: [AnyClass]
    /// Whether every class must support secure coding and, at the top level, be among `allowedClasses`.
    let isSecure: Bool

    func data(from value: Any) throws -> Data {
        let archiver = NSKeyedArchiver(requiringSecureCoding: false)
        let delegate = Substitutions()
        archiver.delegate = delegate
        archiver.setClassName(ArchivedDecimal.archivedNames.first, for: ArchivedDecimal.self)
        archiver.encode(value, forKey: NSKeyedArchiveRootObjectKey)
        if let failure = delegate.failure { throw failure }
        let data = archiver.encodedData
        // Storing what cannot be read back would lose the value.
        _ = try self.value(from: data)
        return data
    }

    func value(from data: Data) throws -> Any? {
        try ArchiveStructure.check(data, checkingClass: checkClass)
        let unarchiver = try NSKeyedUnarchiver(forReadingFrom: data)
        let delegate = Substitutions()
        defer { withExtendedLifetime(delegate) {} }
        unarchiver.delegate = delegate
        unarchiver.decodingFailurePolicy = .setErrorAndReturn
        for name in ArchivedDecimal.archivedNames { unarchiver.setClass(ArchivedDecimal.self, forClassName: name) }
        let value = unarchiver.decodeObject(of: allowedClasses, forKey: NSKeyedArchiveRootObjectKey)
        // The unarchiver's own message may quote stored values.
        guard unarchiver.error == nil else { throw ArchiveStructure.unreadable("an object in it could not be decoded") }
        return value
    }

    private func checkClass(named name: String, isTopLevel: Bool) throws {
        func refusal(_ reason: String) -> NSError {
            ErrorCode.general.error("The class \"\(name)\" in a keyed archive \(reason).")
        }
        if ArchivedDecimal.archivedNames.contains(name) { return }
        guard let found = NSKeyedUnarchiver.class(forClassName: name) ?? NSClassFromString(name) else {
            throw refusal("is unknown. Register it with NSKeyedUnarchiver.setClass(_:forClassName:)")
        }
        guard isSecure else { return }
        guard (found as? any NSSecureCoding.Type)?.supportsSecureCoding == true else {
            throw refusal("does not support secure coding. Adopt NSSecureCoding")
        }
        // Plain strings and data are archived with no class, so their mutable forms are not screened either.
        let allowed = allowedClasses + [NSString.self, NSData.self]
        let lineage = sequence(first: found, next: _getSuperclass)
        guard !isTopLevel || lineage.contains(where: { type in allowed.contains { $0 == type } }) else {
            throw refusal("is not allowed. Add it to allowedTopLevelClasses in a subclass of the transformer")
        }
    }
}

/// Swaps out the values that would crash the archiver, and swaps decimals back in.
private final class Substitutions: NSObject, NSKeyedArchiverDelegate, NSKeyedUnarchiverDelegate {
    private(set) var failure: NSError?

    func archiver(_ archiver: NSKeyedArchiver, willEncode object: Any) -> Any? {
        let bridged = object as AnyObject
        if let decimal = bridged as? NSDecimalNumber { return ArchivedDecimal(decimal.decimalValue) }
        if bridged is any NSCoding { return object }
        failure = ErrorCode.general.error(
            "A value of type \(type(of: object)) cannot be archived. "
                + "Adopt NSSecureCoding, or give the attribute a value transformer that handles it.")
        return NSNull()
    }

    func unarchiver(_ unarchiver: NSKeyedUnarchiver, didDecode object: Any?) -> Any? {
        (object as? ArchivedDecimal).map { NSDecimalNumber(decimal: $0.decimal) }
    }

    // On Linux the protocols have no optional methods.
    func archiver(_ archiver: NSKeyedArchiver, didEncode object: Any?) {}
    func archiver(_ archiver: NSKeyedArchiver, willReplace object: Any?, withObject newObject: Any?) {}
    func archiverWillFinish(_ archiver: NSKeyedArchiver) {}
    func archiverDidFinish(_ archiver: NSKeyedArchiver) {}
    func unarchiver(_ unarchiver: NSKeyedUnarchiver, willReplace object: Any, with newObject: Any) {}
    func unarchiverWillFinish(_ unarchiver: NSKeyedUnarchiver) {}
    func unarchiverDidFinish(_ unarchiver: NSKeyedUnarchiver) {}
    func unarchiver(
        _ unarchiver: NSKeyedUnarchiver, cannotDecodeObjectOfClassName name: String,
        originalClasses classNames: [String]
    ) -> AnyClass? { nil }
}
