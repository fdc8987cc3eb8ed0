import Foundation
import OpenCoreDataFoundation

extension ArchivedValue {
    /// A value of one of Foundation's classes.
    func constant() throws -> Constant {
        switch content {
        case .boolean(let flag): return .boolean(flag)
        case .integer(let integer): return .integer(integer)
        case .largeInteger(let integer): return Constant(integer)
        case .real(let real): return .double(real)
        case .date(let date): return .date(date)
        case .string(let string): return .string(string)
        case .data(let data): return .data(data)
        case .uid, .array: throw mismatch("a value")
        case .dictionary: return try objectConstant()
        }
    }

    /// A dictionary of such values.
    func constants() throws -> [String: Constant] {
        Dictionary(try entries().map { ($0.key, try $0.value.constant()) }) { first, _ in first }
    }

    func data() throws -> Data {
        guard case .data(let data) = try constant() else { throw mismatch("data") }
        return data
    }

    private func objectConstant() throws -> Constant {
        switch className.replacingOccurrences(of: "NSMutable", with: "NS") {
        case "NSNull": return .null
        case "NSString": return .string(try string())
        case "NSData": return .data(try bytes("NS.data"))
        case "NSArray", "NSOrderedSet": return .array(try elements().map { try $0.constant() })
        case "NSSet": return .set(try elements().map { try $0.constant() })
        case "NSDecimalNumberPlaceholder", "NSDecimalNumber":
            guard let decimal = try Decimal(archivedField: plainValue) else { throw mismatch("a decimal") }
            return .decimal(decimal)
        case "NSDictionary":
            let pairs = try entries().map {
                ($0.key, try $0.value.constant().publicValue as? AnyHashable ?? AnyHashable(NSNull()))
            }
            return .object(Opaque([String: AnyHashable](pairs) { first, _ in first }))
        case "NSDate":
            guard case .real(let seconds) = content["NS.time"] else { throw mismatch("a date") }
            return .date(Date(timeIntervalSinceReferenceDate: seconds))
        case "NSUUID":
            let bytes = try bytes("NS.uuidbytes")
            guard bytes.count == 16 else { throw mismatch("a UUID") }
            return .uuid(UUID(uuid: bytes.withUnsafeBytes { $0.loadUnaligned(as: uuid_t.self) }))
        case "NSURL":
            let base: URL? = if case .url(let base) = try child("NS.base")?.constant() { base } else { nil }
            guard let url = URL(string: try require("NS.relative").string(), relativeTo: base) else {
                throw FormatError.unsupported("a malformed URL")
            }
            return .url(url)
        default: throw FormatError.unsupported("a value of the class \(className)")
        }
    }

    /// Nil for an object, which could lead back here.
    private func plainValue(_ key: String) throws -> Constant? {
        guard let value = try child(key), value.className.isEmpty else { return nil }
        return try value.constant()
    }

    private func bytes(_ key: String) throws -> Data {
        let value = try require(key)
        guard case .data(let data) = value.content else { throw value.mismatch("data") }
        return data
    }
}

extension ArchiveNode {
    /// How deep a constant or a predicate may be. A level can take two of the reader's, under those of the model.
    static let nestingLimit: Int = ArchivedValue.depthLimit / 2 - 16

    /// - Throws: `FormatError` for a value of an app's own type.
    init(_ constant: Constant, depth: Int = 0) throws {
        let depth = try Self.deeper(than: depth)
        switch constant {
        case .null: self = .object(classes: ["NSNull"], [:])
        case .boolean(let flag): self = .boxed(.boolean(flag))
        case .integer(let integer): self = .boxed(.integer(integer))
        case .double(let double): self = .boxed(.real(double))
        case .decimal(let decimal): try self.init(decimal: decimal)
        case .string(let string): self = .string(string)
        case .data(let data): self = .boxed(.data(data))
        case .date(let date):
            self = .object(classes: ["NSDate"], ["NS.time": .inline(.real(date.timeIntervalSinceReferenceDate))])
        case .uuid(let uuid):
            let bytes = withUnsafeBytes(of: uuid.uuid) { Data($0) }
            self = .object(classes: ["NSUUID"], ["NS.uuidbytes": .inline(.data(bytes))])
        case .url(let url):
            self = .object(classes: ["NSURL"], ["NS.base": .null, "NS.relative": .string(url.absoluteString)])
        case .array(let members): self = .array(try members.map { try ArchiveNode($0, depth: depth) })
        case .set(let members): self = .set(try members.map { try ArchiveNode($0, depth: depth) })
        case .object(let object):
            guard let entries = object.value as? [String: Any] else { throw FormatError.unsupported("an app's value") }
            self = .dictionary(
                try entries.sorted { $0.key < $1.key }.map {
                    ($0.key, try ArchiveNode(Constant($0.value), depth: depth))
                })
        }
    }

    static func deeper(than depth: Int) throws -> Int {
        guard depth < nestingLimit else { throw FormatError.unsupported("a value nested \(depth) deep") }
        return depth + 1
    }

    private init(decimal: Decimal) throws {
        guard let digits = decimal.isNaN ? 0 : UInt128(decimal.significand.magnitude.description) else {
            throw FormatError.unsupported("a malformed decimal")
        }
        let fields: [String: ArchiveNode] = [
            "NS.mantissa": .inline(.data(withUnsafeBytes(of: digits.littleEndian) { Data($0) })),
            "NS.mantissa.bo": .integer(1),
            "NS.length": .integer((digits.bitWidth - digits.leadingZeroBitCount + 15) / 16),
            "NS.exponent": .integer(decimal.exponent),
            "NS.negative": .flag(decimal.isNaN || decimal < 0),
            "NS.compact": .flag(false),
        ]
        self = .object(classes: ["NSDecimalNumberPlaceholder", "NSDecimalNumber", "NSNumber", "NSValue"], fields)
    }
}
