import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Shows what a keyed archive, a property list or JSON holds. It makes no instance of any class that an archive names.
struct DataDecoder {
    /// Data can hold more such data.
    private static let nestingLimit: Int = 4

    /// Shared parts let a few bytes stand for a huge tree, so the size of the result has a limit.
    private var bytesLeft: Int
    private var nesting: Int = 0
    /// The archive's objects that are being read, from the outermost.
    private var ancestors: [Int] = []

    /// Nil for data of any other kind, and for damaged data.
    static func contents(of data: Data) -> JSON? {
        var decoder = DataDecoder(bytesLeft: 1_000_000 + 64 * data.count)
        return try? decoder.contents(of: data)
    }

    static func isKeyedArchive(_ data: Data) -> Bool {
        (try? propertyList(in: data)).flatMap { ArchivedValue.top(of: $0, steps: 0) } != nil
    }

    private static func propertyList(in data: Data) throws -> PropertyList? {
        let isXML = data.starts(with: "<".utf8) && data.prefix(512).firstRange(of: Data("<plist".utf8)) != nil
        return isXML || data.starts(with: PropertyList.binaryMagic) ? try PropertyList(stored: data) : nil
    }

    private mutating func contents(of data: Data) throws -> JSON? {
        guard nesting < Self.nestingLimit else { return nil }
        let outer = exchange(&ancestors, with: [])
        nesting += 1
        defer { (ancestors, nesting) = (outer, nesting - 1) }
        if let list = try? Self.propertyList(in: data) {
            guard let top = ArchivedValue.top(of: list, steps: bytesLeft) else { return try json(list) }
            return try json(top.keys == ["root"] ? top.child("root") : top)
        }
        guard data.first(where: { $0 > UInt8(ascii: " ") }).map("{[\"".utf8.contains) == true,
            let text = String(validating: data, as: UTF8.self)
        else { return nil }
        return (try? JSONScanner.parse(text)).map(Self.withStandardNumbers)
    }

    private mutating func spend(_ count: Int) throws {
        bytesLeft -= count + 1
        if bytesLeft < 0 { throw FormatError("it repeats its parts too often") }
    }

    /// The scanner also reads numbers such as `NaN` and `+1`, which other programs would refuse.
    private static func withStandardNumbers(_ json: JSON) -> JSON {
        switch json {
        case .number(let text) where Int(text)?.description != text:
            text.wholeMatch(of: /-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?/) == nil ? .string(text) : json
        case .array(let items): .array(items.map(withStandardNumbers))
        case .object(let pairs): .object(pairs.map { ($0, withStandardNumbers($1)) })
        default: json
        }
    }

    // MARK: Property lists

    private mutating func json(_ list: PropertyList) throws -> JSON {
        try spend(list.string?.utf8.count ?? 0)
        switch list {
        case .boolean(let flag): return .boolean(flag)
        case .integer(let integer): return .number(String(integer))
        case .largeInteger(let integer): return .number(String(integer))
        case .real(let real): return Field(real).json
        case .date(let date): return Field(date: date.timeIntervalSinceReferenceDate).json
        case .string(let text): return .string(text)
        case .uid(let uid): return ["$uid": JSON(uid)]
        case .data(let data):
            try spend(data.count)
            return try contents(of: data) ?? Field.bytes(data).json
        case .array(let items): return .array(try items.map { try json($0) })
        case .dictionary(let entries):
            try spend(entries.keys.reduce(0) { $0 + $1.utf8.count })
            return .object(try entries.sorted { $0.key < $1.key }.map { ($0, try json($1)) })
        }
    }

    // MARK: Archives

    private mutating func json(_ value: ArchivedValue?) throws -> JSON {
        guard let value else { return .null }
        if case .array = value.content { return .array(try value.members().map { try json($0) }) }
        guard case .dictionary = value.content else { return try json(value.content) }
        try spend(value.keys.reduce(value.className.utf8.count) { $0 + $1.utf8.count })
        if let uid = value.uid, ancestors.contains(uid) { return ["$cycle": .string(value.className)] }
        ancestors.append(value.uid ?? 0)
        defer { ancestors.removeLast() }
        if let known = try foundationValue(value) { return known }
        let fields = try value.keys.filter { $0 != "$class" }.map { ($0, try json(value.child($0))) }
        return .object((value.className.isEmpty ? [] : [("$class", .string(value.className))]) + fields)
    }

    /// Nil for an object of any other class, which is shown by its fields.
    private mutating func foundationValue(_ value: ArchivedValue) throws -> JSON? {
        switch value.className.replacing("NSMutable", with: "NS") {
        case "NSArray", "NSSet", "NSOrderedSet":
            return .array(try value.members("NS.object").map { try json($0) })
        case "NSDictionary":
            let keys = try value.members("NS.key").map { try json($0) }.map { $0.label ?? $0.compact }
            let values = try value.members("NS.object").map { try json($0) }
            return keys.count == values.count ? .object(zip(keys, values).sorted { $0.0 < $1.0 }) : nil
        default:
            switch try? value.constant() {
            case .null: return .null
            case .string(let text): return try json(.string(text))
            case .url(let url): return try json(.string(url.absoluteString))
            case .data(let data): return try json(.data(data))
            case .date(let date): return try json(.date(date))
            case .uuid(let uuid): return .string(uuid.uuidString)
            case .decimal(let decimal): return .string(decimal.description)
            default: return nil
            }
        }
    }
}
