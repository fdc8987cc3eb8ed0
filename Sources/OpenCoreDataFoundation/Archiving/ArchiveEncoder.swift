import Foundation

/// Writes Foundation's values and collections in Apple's layouts, and lets other classes encode themselves.
final class ArchiveEncoder: NSCoder {
    private let isSecure: Bool
    private var table: Archive = Archive()
    private var classes: [String: Int] = [:]
    /// Holds each object too, so that its identifier is not reused.
    private var places: [ObjectIdentifier: (index: Int, object: AnyObject)] = [:]
    /// The fields of the objects that are encoding themselves, innermost last.
    private var frames: [(fields: [String: Archive.Entry], unkeyedCount: Int)] = []
    private var depth: Int = 0
    private var failure: (any Error)?

    init(isSecure: Bool) { self.isSecure = isSecure }

    func archive(_ value: Any) throws -> Archive {
        let root = add(value)
        if let failure { throw failure }
        table.root = root
        return table
    }

    /// Returns the value's index.
    private func add(_ value: Any?) -> Int {
        guard let value, failure == nil else { return 0 }
        guard depth < KeyedCoding.maximumDepth else {
            return refuse(value, "It nests more than \(KeyedCoding.maximumDepth) levels deep.")
        }
        depth += 1
        defer { depth -= 1 }
        if let dictionary = value as? any KeyedCollection {
            let pairs = dictionary.pairs
            let fields = ["NS.keys": list(pairs.map(\.key)), "NS.objects": list(pairs.map(\.value))]
            return add(fields, classes: Self.lineage(of: value, "NSDictionary", NSMutableDictionary.self))
        }
        guard let collection = value as? any ArchivedCollection, !(type(of: value) is NSCountedSet.Type) else {
            return add(value, classified: Constant(value))
        }
        let members: [Any] = collection.map { $0 }
        guard type(of: value) is NSOrderedSet.Type else {
            return add(["NS.objects": list(members)], classes: collection.lineage)
        }
        let numbered = members.enumerated().map { ("NS.object.\($0)", Archive.Entry.reference(add($1))) }
        return add(Dictionary(uniqueKeysWithValues: numbered), classes: collection.lineage)
    }

    private func add(_ value: Any, classified constant: Constant) -> Int {
        switch constant {
        case .null: return add([:], classes: ["NSNull"])
        // The decimals left for below are 64-bit unsigned integers.
        case .decimal(let decimal)
        where ![UInt.self, UInt64.self, NSNumber.self].contains(where: { $0 == type(of: value) }):
            return add(decimal.archivedFields, classes: Decimal.archivedClasses)
        // Apple's unarchiver takes this string for nil unless it has a class.
        case .string("$null"): return add(["NS.string": .value(constant)], classes: ["NSMutableString", "NSString"])
        case .boolean, .integer, .double, .decimal, .string, .data: return add(.value(constant))
        case .date(let date):
            return add(["NS.time": .value(.double(date.timeIntervalSinceReferenceDate))], classes: ["NSDate"])
        case .uuid(let uuid):
            return add(
                ["NS.uuidbytes": .value(.data(withUnsafeBytes(of: uuid.uuid) { Data($0) }))], classes: ["NSUUID"])
        case .url(let url):
            let fields: [String: Archive.Entry] = [
                "NS.base": .reference(add(url.baseURL)), "NS.relative": .reference(add(url.relativeString)),
            ]
            return add(fields, classes: ["NSURL"])
        case .array, .set, .object: return add(selfCoding: value)
        }
    }

    private func add(selfCoding value: Any) -> Int {
        guard let object = value as AnyObject as? any NSObject & NSCoding else {
            return refuse(value, "Adopt NSSecureCoding, or give the attribute a value transformer that handles it.")
        }
        let index = place(of: object)
        if case .fields = table.objects[index] { return index }
        table.objects[index] = .fields([:])
        frames.append(([:], 0))
        object.encode(with: self)
        let type: AnyClass = object.classForKeyedArchiver ?? type(of: object)
        let names = sequence(first: type, next: _getSuperclass).map(Self.name).filter { $0 != "NSObject" }
        let entry = entry(frames.removeLast().fields, classes: names)
        table.objects[index] = entry
        return index
    }

    private func add(_ fields: [String: Archive.Entry], classes: [String]) -> Int {
        add(entry(fields, classes: classes))
    }

    private func add(_ entry: Archive.Entry) -> Int {
        table.objects.append(entry)
        return table.objects.count - 1
    }

    private func entry(_ fields: [String: Archive.Entry], classes names: [String]) -> Archive.Entry {
        let names = names + ["NSObject"]
        let entries = names.map { Archive.Entry.value(.string($0)) }
        let index = classes[names[0]] ?? add(.fields(["$classname": entries[0], "$classes": .list(entries)]))
        classes[names[0]] = index
        return .fields(fields.merging(["$class": .reference(index)]) { $1 })
    }

    private func list(_ members: [Any]) -> Archive.Entry { .list(members.map { .reference(add(Self.unwrapped($0))) }) }

    /// What lies inside optionals and `AnyHashable`, with `NSNull` for nil.
    private static func unwrapped(_ value: Any) -> Any {
        if type(of: value) == AnyHashable.self, let box = value as? AnyHashable { return unwrapped(box.base) }
        guard type(of: value) is any ExpressibleByNilLiteral.Type, case let optional = Mirror(reflecting: value),
            optional.displayStyle == .optional
        else { return value }
        return optional.children.first.map { unwrapped($0.value) } ?? NSNull()
    }

    private static func name(of type: AnyClass) -> String {
        NSKeyedArchiver.classNameForClass(type) ?? _ObjectiveC.name(of: type)
            ?? String(String(reflecting: type).trimmingPrefix("Foundation."))
    }

    fileprivate static func lineage(of value: Any, _ name: String, _ mutable: AnyClass) -> [String] {
        type(of: value) == mutable ? [Self.name(of: mutable), name] : [name]
    }

    private func refuse(_ value: Any, _ advice: String) -> Int {
        failWithError(ErrorCode.general.error("A value of type \(type(of: value)) cannot be archived. \(advice)"))
        return 0
    }

    private func set(_ entry: Archive.Entry, forKey key: String?) {
        let last = frames.count - 1
        // Keys that start with a dollar sign are the archive's own, so another is put before a class's.
        let name = key.map { $0.hasPrefix("$") ? "$" + $0 : $0 } ?? "$\(frames[last].unkeyedCount)"
        frames[last].fields[name] = entry
        if key == nil { frames[last].unkeyedCount += 1 }
    }

    /// An object's index, which holds nil until the object is encoded.
    private func place(of object: AnyObject) -> Int {
        if let known = places[ObjectIdentifier(object)] { return known.index }
        let index = add(Archive.Entry.null)
        places[ObjectIdentifier(object)] = (index, object)
        return index
    }

    private func conditionalReference(to object: Any?) -> Archive.Entry {
        .reference(object.map { place(of: $0 as AnyObject) } ?? 0)
    }

    // MARK: NSCoder

    override var allowsKeyedCoding: Bool { true }
    override var requiresSecureCoding: Bool { isSecure }
    override var error: (any Error)? { failure }

    override func failWithError(_ error: any Error) { failure = failure ?? error }
    override func containsValue(forKey key: String) -> Bool { frames.last?.fields[key] != nil }

    override func encode(_ object: Any?) { set(.reference(add(object.map(Self.unwrapped))), forKey: nil) }
    override func encode(_ data: Data) { set(.reference(add(data)), forKey: nil) }
    override func encode(_ object: Any?, forKey key: String) {
        set(.reference(add(object.map(Self.unwrapped))), forKey: key)
    }
    override func encode(_ value: Bool, forKey key: String) { set(.value(.boolean(value)), forKey: key) }
    override func encode(_ value: Int, forKey key: String) { encode(Int64(value), forKey: key) }
    override func encode(_ value: Int32, forKey key: String) { encode(Int64(value), forKey: key) }
    override func encode(_ value: Int64, forKey key: String) { set(.value(.integer(value)), forKey: key) }
    override func encode(_ value: Float, forKey key: String) { encode(Double(value), forKey: key) }
    override func encode(_ value: Double, forKey key: String) { set(.value(.double(value)), forKey: key) }
    override func encodeConditionalObject(_ object: Any?) { set(conditionalReference(to: object), forKey: nil) }

    override func encodeConditionalObject(_ object: Any?, forKey key: String) {
        set(conditionalReference(to: object), forKey: key)
    }

    override func encodeBytes(_ bytes: UnsafePointer<UInt8>?, length: Int, forKey key: String) {
        set(.value(.data(Data(UnsafeBufferPointer(start: bytes, count: length)))), forKey: key)
    }

    override func encodeValue(ofObjCType type: UnsafePointer<Int8>, at address: UnsafeRawPointer) {
        failWithError(ErrorCode.featureUnsupported.error("A C value cannot be archived without a key."))
    }
}

/// An array, a set or an ordered set.
private protocol ArchivedCollection: Sequence {
    /// The names of its class and superclasses in an archive.
    var lineage: [String] { get }
}

extension Array: ArchivedCollection { fileprivate var lineage: [String] { ["NSArray"] } }
extension Set: ArchivedCollection { fileprivate var lineage: [String] { ["NSSet"] } }

extension NSArray: ArchivedCollection {
    fileprivate var lineage: [String] { ArchiveEncoder.lineage(of: self, "NSArray", NSMutableArray.self) }
}

extension NSSet: ArchivedCollection {
    fileprivate var lineage: [String] { ArchiveEncoder.lineage(of: self, "NSSet", NSMutableSet.self) }
}

extension NSOrderedSet: ArchivedCollection {
    fileprivate var lineage: [String] { ArchiveEncoder.lineage(of: self, "NSOrderedSet", NSMutableOrderedSet.self) }
}
