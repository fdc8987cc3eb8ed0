import Foundation

extension PropertyList {
    /// Reads the binary or the XML form.
    ///
    /// Foundation's reader of the binary form crashes or hangs on some damage, so that form has a reader here. The XML
    /// form is left to Foundation, because Apple writes characters in it that a general XML parser would refuse.
    package init(stored data: Data) throws {
        if data.starts(with: "bplist".utf8) {
            self = try BinaryPropertyListReader.read(data)
        } else if let plain = try? PropertyListSerialization.propertyList(from: data, format: nil) {
            try self.init(plain: plain, depth: 0)
        } else {
            throw FormatError("it is damaged or in another format")
        }
    }

    private init(plain: Any, depth: Int) throws {
        guard depth < Self.depthLimit else { throw Self.tooDeep }
        if type(of: plain) == [Any].self, let members = plain as? [Any] {
            self = .array(try members.map { try Self(plain: $0, depth: depth + 1) })
        } else if plain is any KeyedCollection, let entries = plain as? [String: Any] {
            self = .dictionary(try entries.mapValues { try Self(plain: $0, depth: depth + 1) })
        } else {
            guard let value = Self(scalar: plain) else { throw FormatError("it holds what no property list can") }
            self = value
        }
    }

    private init?(scalar: Any) {
        switch Constant(scalar) {
        case .boolean(let flag): self = .boolean(flag)
        case .integer(let integer): self = .integer(integer)
        case .double(let real): self = .real(real)
        case .date(let date): self = .date(date)
        case .string(let string): self = .string(string)
        case .data(let data): self = .data(data)
        case .decimal(let decimal):
            guard let integer = UInt64(decimal.description) else { return nil }
            self = .largeInteger(integer)
        default:
            // Foundation does not expose the class of references, only their one stored property.
            guard let uid = Mirror(reflecting: scalar).children.compactMap({ $0.value as? UInt32 }).first else {
                return nil
            }
            self = .uid(Int(uid))
        }
    }

    /// The value in Foundation's types.
    ///
    /// - Throws: `FormatError` if it holds a reference, which has no such type.
    package func plain() throws -> Any {
        switch self {
        case .boolean(let flag): NSNumber(value: flag)
        case .integer(let integer): NSNumber(value: integer)
        case .largeInteger(let integer): NSNumber(value: integer)
        case .real(let real): NSNumber(value: real)
        case .date(let date): date
        case .string(let string): string
        case .data(let data): data
        case .uid: throw FormatError("it holds a reference outside an archive")
        case .array(let members): try members.map { try $0.plain() }
        case .dictionary(let entries): try entries.mapValues { try $0.plain() }
        }
    }
}
