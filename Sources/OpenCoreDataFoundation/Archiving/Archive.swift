import Foundation

/// A keyed archive as a flat table, in which objects refer to each other by index. Index 0 stands for nil.
struct Archive {
    enum Entry {
        /// A string, a number or data.
        case value(Constant)
        case reference(Int)
        case list([Entry])
        case fields([String: Entry])

        static let null: Entry = .value(.string("$null"))
    }

    private static let subject: String = "The keyed archive of a transformable value"

    var objects: [Entry] = [.null]
    var root: Int = 0

    static func unreadable(_ reason: String) -> NSError {
        ErrorCode.fileReadCorrupt.error("\(subject) cannot be read: \(reason).")
    }

    init() {}

    init(_ data: Data) throws {
        let list = try FormatError.reporting(Self.subject) { try PropertyList(stored: data) }
        guard case .list(let objects)? = list["$objects"].map(Self.entry),
            case .uid(let root)? = list["$top"]?[NSKeyedArchiveRootObjectKey]
        else { throw Self.unreadable("it is damaged or in another format") }
        (self.objects, self.root) = (objects, root)
    }

    func data() throws -> Data {
        // Foundation makes the references of a property list only when it parses them.
        let xml = objects.indices.map { "<dict><key>CF$UID</key><integer>\($0)</integer></dict>" }.joined()
        let parsed = try PropertyListSerialization.propertyList(from: Data("<array>\(xml)</array>".utf8), format: nil)
        guard let references = parsed as? [Any] else { throw Self.unreadable("Foundation made no references") }
        func plain(_ entry: Entry) -> Any {
            switch entry {
            case .value(let constant): Self.plain(constant) ?? references[0]
            case .reference(let index): references[index]
            case .list(let entries): entries.map(plain)
            case .fields(let fields): fields.mapValues(plain)
            }
        }
        let list: [String: Any] = [
            "$archiver": "NSKeyedArchiver", "$version": 100_000, "$objects": objects.map(plain),
            "$top": [NSKeyedArchiveRootObjectKey: references[root]],
        ]
        return try PropertyListSerialization.data(fromPropertyList: list, format: .binary, options: 0)
    }

    /// A value as a property list holds it. The only decimals there are unsigned integers above `Int64.max`.
    static func plain(_ constant: Constant) -> Any? {
        guard case .decimal(let decimal) = constant else { return constant.publicValue }
        return UInt64(decimal.description).map { NSNumber(value: $0) }
    }

    private static func entry(_ list: PropertyList) -> Entry {
        switch list {
        case .boolean(let flag): .value(.boolean(flag))
        case .integer(let integer): .value(.integer(integer))
        case .largeInteger(let integer): .value(Constant(integer))
        case .real(let real): .value(.double(real))
        case .date(let date): .value(.date(date))
        case .string(let string): .value(.string(string))
        case .data(let data): .value(.data(data))
        case .uid(let index): .reference(index)
        case .array(let members): .list(members.map(entry))
        case .dictionary(let entries): .fields(entries.mapValues(entry))
        }
    }
}
