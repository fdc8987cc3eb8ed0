import Foundation

extension ArchivedValue {
    /// A value of one of Foundation's classes.
    package func constant() throws -> Constant {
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
    package func constants() throws -> [String: Constant] {
        Dictionary(try entries().map { ($0.key, try $0.value.constant()) }) { first, _ in first }
    }

    package func data() throws -> Data {
        guard case .data(let data) = try constant() else { throw mismatch("data") }
        return data
    }

    private func objectConstant() throws -> Constant {
        switch className.replacingOccurrences(of: "NSMutable", with: "NS") {
        case "NSNull": return .null
        case "NSString": return .string(try string())
        case "NSData": return .data(try bytes())
        case "NSArray", "NSOrderedSet": return .array(try elements().map { try $0.constant() })
        case "NSSet": return .set(try elements().map { try $0.constant() })
        case "NSDecimalNumberPlaceholder", "NSDecimalNumber": return .decimal(try decimal())
        case "NSDictionary":
            let pairs = try entries().map {
                ($0.key, try $0.value.constant().publicValue as? AnyHashable ?? AnyHashable(NSNull()))
            }
            return .object(Opaque([String: AnyHashable](pairs) { first, _ in first }))
        case "NSDate": return .date(try date())
        case "NSUUID": return .uuid(try uuid())
        case "NSURL":
            let base: URL? = if case .url(let base) = try child("NS.base")?.constant() { base } else { nil }
            return .url(try url(relativeTo: base))
        default: throw FormatError.unsupported("a value of the class \(className)")
        }
    }

    /// A plain number, Boolean or date as a number. Nil for anything else.
    var number: Number? {
        if case .dictionary = content { nil } else { (try? constant()).flatMap { Number($0) } }
    }

    /// The contents of an `NSData`, or of an `NSString` that is archived as UTF-8.
    func bytes() throws -> Data {
        guard case .data(let data)? = try (child("NS.data") ?? child("NS.bytes"))?.content else {
            throw mismatch("data")
        }
        return data
    }

    func decimal() throws -> Decimal {
        guard let decimal = try Decimal(archived: self) else { throw mismatch("a decimal") }
        return decimal
    }

    func date() throws -> Date {
        guard let seconds = try child("NS.time")?.number?.double, !seconds.isNaN else { throw mismatch("a date") }
        return Date(timeIntervalSinceReferenceDate: seconds)
    }

    func uuid() throws -> UUID {
        guard case .data(let bytes)? = try child("NS.uuidbytes")?.content, bytes.count == 16 else {
            throw mismatch("a UUID")
        }
        return UUID(uuid: bytes.withUnsafeBytes { $0.loadUnaligned(as: uuid_t.self) })
    }

    /// - Parameter base: The URL under `NS.base`, which the caller reads within its own limits.
    func url(relativeTo base: URL?) throws -> URL {
        guard let url = URL(string: try require("NS.relative").string(), relativeTo: base) else {
            throw FormatError.unsupported("a malformed URL")
        }
        return url
    }
}

extension ArchiveNode {
    /// How deeply a constant or a predicate may nest and still be read back. Each level can use two of
    /// `ArchivedValue.depthLimit`, and the model around it uses some more.
    package static let nestingLimit: Int = ArchivedValue.depthLimit / 2 - 16

    /// - Throws: `FormatError` for a value of an app's own type.
    package init(_ constant: Constant, depth: Int = 0) throws {
        let depth = try Self.deeper(than: depth)
        switch constant {
        case .null: self = .object(classes: ["NSNull"], [:])
        case .boolean(let flag): self = .boxed(.boolean(flag))
        case .integer(let integer): self = .boxed(.integer(integer))
        case .double(let double): self = .boxed(.real(double))
        case .decimal(let decimal): self = decimal.archiveNode
        case .string(let string): self = .string(string)
        case .data(let data): self = .boxed(.data(data))
        case .date(let date):
            self = .object(classes: ["NSDate"], ["NS.time": .inline(.real(date.timeIntervalSinceReferenceDate))])
        case .uuid(let uuid):
            let bytes = withUnsafeBytes(of: uuid.uuid) { Data($0) }
            self = .object(classes: ["NSUUID"], ["NS.uuidbytes": .inline(.data(bytes))])
        case .url(let url):
            let base = try url.baseURL.map { try ArchiveNode(.url($0), depth: depth) } ?? .null
            self = .object(classes: ["NSURL"], ["NS.base": base, "NS.relative": .string(url.relativeString)])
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

    package static func deeper(than depth: Int) throws -> Int {
        guard depth < nestingLimit else { throw FormatError.unsupported("a value nested \(depth) deep") }
        return depth + 1
    }
}
