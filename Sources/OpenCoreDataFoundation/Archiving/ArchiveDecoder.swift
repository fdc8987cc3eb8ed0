import Foundation

/// Reads Foundation's values and collections from Apple's layouts, and lets other classes decode themselves.
final class ArchiveDecoder: NSCoder {
    private struct Frame {
        let type: AnyClass
        let fields: [String: Archive.Entry]
        let allowedClasses: [AnyClass]
        var unkeyedCount: Int = 0
        /// Nil unless the object is a collection.
        var members: Extent?
    }

    private let archive: Archive
    private let isSecure: Bool
    /// The objects being decoded, innermost last.
    private var frames: [Frame] = []
    private var decoded: [Int: Any] = [:]
    /// Of the decoded collections. Any other object answers for itself, and counts as one.
    private var extents: [Int: Extent] = [:]
    private let memberLimit: Int
    private var failure: (any Error)?

    /// - Parameter size: The archive's size in bytes.
    init(_ archive: Archive, size: Int, isSecure: Bool) {
        memberLimit = size + KeyedCoding.sharingLimit
        self.archive = archive
        self.isSecure = isSecure
    }

    func root(of classes: [AnyClass]) throws -> Any? {
        let value = try object(.reference(archive.root), of: classes)
        if let failure { throw failure }
        return value
    }

    private func object(_ reference: Archive.Entry, of classes: [AnyClass]) throws -> Any? {
        if let failure { throw failure }
        if case .value(let constant) = reference { return Archive.plain(constant) }
        guard case .reference(let index) = reference, archive.objects.indices.contains(index) else { throw damage }
        if case .value(.string("$null")) = archive.objects[index] { return nil }
        if case .value(let constant) = archive.objects[index] { return Archive.plain(constant) }
        guard case .fields(let fields) = archive.objects[index] else { throw damage }
        let type: AnyClass = try self.type(of: fields, among: classes)
        let value = try decoded[index] ?? newObject(at: index, type: type, fields: fields, of: classes)
        if let holder = frames.last?.type, let reason = FoundationScreen.objection(to: value, of: type, in: holder) {
            throw Archive.unreadable(reason)
        }
        return value
    }

    private func newObject(at index: Int, type: AnyClass, fields: [String: Archive.Entry], of classes: [AnyClass])
        throws -> Any
    {
        guard frames.count < KeyedCoding.maximumDepth else { throw tooDeep }
        frames.append(Frame(type: type, fields: fields, allowedClasses: classes))
        defer { frames.removeLast() }
        guard let value = try instance(of: type) else {
            throw failure ?? Archive.unreadable("an object of the class \(type) could not be decoded")
        }
        decoded[index] = value
        extents[index] = frames.last?.members?.enclosed
        return value
    }

    private var damage: NSError { Archive.unreadable("an object in it is missing or malformed") }

    private var tooDeep: NSError {
        Archive.unreadable("its objects form a cycle or nest more than \(KeyedCoding.maximumDepth) deep")
    }

    private func type(of fields: [String: Archive.Entry], among classes: [AnyClass]) throws -> AnyClass {
        guard case .reference(let index)? = fields["$class"], archive.objects.indices.contains(index),
            case .fields(let description) = archive.objects[index],
            case .value(.string(let name))? = description["$classname"]
        else { throw damage }
        func refusal(_ reason: String) -> NSError {
            ErrorCode.general.error("The class \(name.debugDescription) in a keyed archive \(reason).")
        }
        // Foundation finds only top-level classes, and logs a line for any other name.
        let isTopLevel = name.utf8.count { $0 == UInt8(ascii: ".") } <= 1
        let found: AnyClass? =
            Decimal.archivedClasses.prefix(2).contains(name)
            ? NSDecimalNumber.self
            : NSKeyedUnarchiver.class(forClassName: name) ?? (isTopLevel ? NSClassFromString(name) : nil)
        guard let found else {
            throw refusal("is unknown. Register it with NSKeyedUnarchiver.setClass(_:forClassName:)")
        }
        guard !FoundationScreen.alwaysTraps(found) else { throw refusal("could not be decoded on Linux") }
        guard isSecure else { return found }
        guard (found as? any NSSecureCoding.Type)?.supportsSecureCoding == true else {
            throw refusal("does not support secure coding. Adopt NSSecureCoding")
        }
        // Plain strings and data are archived with no class, so their mutable forms are not screened either.
        let allowed = classes + [NSString.self, NSData.self]
        guard sequence(first: found, next: _getSuperclass).contains(where: { type in allowed.contains { $0 == type } })
        else { throw refusal("is not allowed. List it in allowedTopLevelClasses, or in the call that decodes it") }
        return found
    }

    private func instance(of type: AnyClass) throws -> Any? {
        switch ObjectIdentifier(type) {
        case ObjectIdentifier(NSArray.self): NSArray(array: try members("NS.object"))
        case ObjectIdentifier(NSMutableArray.self): NSMutableArray(array: try members("NS.object"))
        case ObjectIdentifier(NSSet.self): NSSet(array: try members("NS.object"))
        case ObjectIdentifier(NSMutableSet.self): NSMutableSet(array: try members("NS.object"))
        case ObjectIdentifier(NSOrderedSet.self): NSOrderedSet(array: try members("NS.object"))
        case ObjectIdentifier(NSMutableOrderedSet.self): NSMutableOrderedSet(array: try members("NS.object"))
        case ObjectIdentifier(NSDictionary.self): try dictionary()?.copy()
        case ObjectIdentifier(NSMutableDictionary.self): try dictionary()
        default: scalar(of: type)
        }
    }

    private func scalar(of type: AnyClass) -> Any? {
        switch (type, constant("NS.string") ?? constant("NS.data") ?? constant("NS.bytes") ?? constant("NS.uuidbytes"))
        {
        case (is NSString.Type, .string(let string)): NSMutableString(string: string)
        case (is NSString.Type, .data(let data)): String(data: data, encoding: .utf8)
        case (is NSData.Type, .data(let data)): NSMutableData(data: data)
        case (is NSUUID.Type, .data(let data)) where data.count == 16: NSUUID(uuidBytes: [UInt8](data)) as UUID
        case (is NSDecimalNumber.Type, _): Decimal(archivedField: constant).map { HashableDecimalNumber(decimal: $0) }
        case (is NSDate.Type, _): constant("NS.time").flatMap { Number($0) }?.date.publicValue
        case (is NSURL.Type, _):
            (decodeObject(forKey: "NS.relative") as? String).flatMap {
                URL(string: $0, relativeTo: decodeObject(forKey: "NS.base") as? URL)
            }
        case (is NSString.Type, _), (is NSData.Type, _), (is NSUUID.Type, _), (is NSNumber.Type, _): nil
        default: FoundationScreen(coder: self).passes(type) ? (type as? any NSCoding.Type)?.init(coder: self) : nil
        }
    }

    private func dictionary() throws -> NSMutableDictionary? {
        let (keys, values) = (try members("NS.key").map { $0 as AnyObject as? NSObject }, try members("NS.object"))
        guard keys.count == values.count else { return nil }
        let dictionary = NSMutableDictionary()
        for (key, value) in zip(keys, values) {
            // Hashing an error traps.
            guard let key, !(key is NSError) else { return nil }
            dictionary.setObject(value, forKey: key)
        }
        return dictionary
    }

    /// A collection has either one list, `NS.objects`, or numbered fields from `NS.object.0`.
    private func members(_ stem: String) throws -> [Any] {
        guard let frame = frames.last else { return [] }
        var references: [Archive.Entry] = []
        while let reference = frame.fields["\(stem).\(references.count)"] { references.append(reference) }
        if case .list(let list)? = frame.fields[stem + "s"] {
            references = list
        } else if references.isEmpty, frame.fields.count > 1 {
            throw damage
        }
        var extent = frame.members ?? Extent()
        defer { frames[frames.count - 1].members = extent }
        return try references.map { reference in
            guard let member = try object(reference, of: frame.allowedClasses) else { throw damage }
            if case .reference(let index) = reference { extent.include(extents[index] ?? .leaf) }
            guard extent.height < KeyedCoding.maximumDepth else { throw tooDeep }
            guard extent.count <= memberLimit else {
                throw Archive.unreadable("it repeats its collections to more than \(KeyedCoding.sharingLimit) members")
            }
            return member
        }
    }

    private func field(_ key: String) -> Archive.Entry? { frames.last?.fields[key.hasPrefix("$") ? "$" + key : key] }

    /// A plain value, whether it lies in the field or in the table.
    private func constant(_ key: String) -> Constant? {
        var entry = field(key)
        if case .reference(let index)? = entry, index != 0, archive.objects.indices.contains(index) {
            entry = archive.objects[index]
        }
        guard case .value(let constant)? = entry else { return nil }
        return constant
    }

    private func number(_ key: String) -> Number { constant(key).flatMap { Number($0) } ?? .integer(0) }

    private func decode(_ entry: Archive.Entry?, of classes: [AnyClass]?) -> Any? {
        do {
            return try entry.flatMap { try object($0, of: classes ?? allowedClasses ?? []) }
        } catch {
            failWithError(error)
            return nil
        }
    }

    // MARK: NSCoder

    override var allowsKeyedCoding: Bool { true }
    override var requiresSecureCoding: Bool { isSecure }
    override var allowedClasses: [AnyClass]? { frames.last?.allowedClasses }
    override var error: (any Error)? { failure }

    override func failWithError(_ error: any Error) { failure = failure ?? error }
    override func containsValue(forKey key: String) -> Bool { field(key) != nil }

    override func decodeObject(forKey key: String) -> Any? { decode(field(key), of: nil) }
    override func decodeObject(of classes: [AnyClass]?, forKey key: String) -> Any? { decode(field(key), of: classes) }

    override func decodeObject<Object: NSObject & NSCoding>(of type: Object.Type, forKey key: String) -> Object? {
        decode(field(key), of: [type]) as? Object
    }

    override func decodePropertyList(forKey key: String) -> Any? {
        decode(field(key), of: [NSArray.self, NSDictionary.self, NSDate.self, NSNumber.self])
    }

    override func decodeObject() -> Any? {
        guard let count = frames.last?.unkeyedCount else { return nil }
        frames[frames.count - 1].unkeyedCount += 1
        return decode(frames.last?.fields["$\(count)"], of: nil)
    }

    override func decodeData() -> Data? { decodeObject() as? Data }
    override func decodeBool(forKey key: String) -> Bool { number(key).double != 0 }
    override func decodeInteger(forKey key: String) -> Int { Int(truncatingIfNeeded: decodeInt64(forKey: key)) }
    override func decodeInt32(forKey key: String) -> Int32 { Int32(truncatingIfNeeded: decodeInt64(forKey: key)) }
    override func decodeCInt(forKey key: String) -> Int32 { decodeInt32(forKey: key) }
    override func decodeInt64(forKey key: String) -> Int64 { number(key).truncated ?? 0 }
    override func decodeFloat(forKey key: String) -> Float { Float(number(key).double) }
    override func decodeDouble(forKey key: String) -> Double { number(key).double }

    override func withDecodedUnsafeBytes<Result>(forKey key: String, body: (UnsafeRawBufferPointer?) throws -> Result)
        rethrows -> Result
    {
        guard case .data(let data)? = constant(key) else { return try body(nil) }
        return try data.withUnsafeBytes(body)
    }

    override func withDecodedUnsafeBufferPointer<Result>(
        forKey key: String, body: (UnsafeBufferPointer<UInt8>?) throws -> Result
    ) rethrows -> Result {
        try withDecodedUnsafeBytes(forKey: key) { try body($0?.assumingMemoryBound(to: UInt8.self)) }
    }

    override func decodeValue(ofObjCType type: UnsafePointer<Int8>, at address: UnsafeMutableRawPointer) {
        failWithError(Archive.unreadable("a class in it reads a C value without a key"))
    }
}
