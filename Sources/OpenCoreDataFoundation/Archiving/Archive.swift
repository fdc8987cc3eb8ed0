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

    var objects: [Entry] = [.null]
    var root: Int = 0

    static func unreadable(_ reason: String) -> NSError {
        ErrorCode.fileReadCorrupt.error("The keyed archive of a transformable value cannot be read: \(reason).")
    }

    init() {}

    init(_ data: Data) throws {
        guard Self.hasOnlyStringKeys(data),
            let list = try? PropertyListSerialization.propertyList(from: data, format: nil) as? [String: Any],
            case .list(let objects)? = list["$objects"].map(Self.entry),
            case .fields(let top)? = list["$top"].map(Self.entry),
            case .reference(let root)? = top[NSKeyedArchiveRootObjectKey]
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

    private static func entry(_ plain: Any) -> Entry {
        if type(of: plain) == [Any].self, let list = plain as? [Any] { return .list(list.map(entry)) }
        if plain is any KeyedCollection, let fields = plain as? [String: Any] {
            return .fields(fields.mapValues(entry))
        }
        let constant = Constant(plain)
        guard case .object = constant else { return .value(constant) }
        // Foundation does not expose the class of references, only their one stored property.
        let index = Mirror(reflecting: plain).children.lazy.compactMap { $0.value as? UInt32 }.first
        return .reference(index.map(Int.init) ?? -1)
    }

    /// False for a binary list with a set or a key that is no string. Foundation crashes when it hashes a reference.
    private static func hasOnlyStringKeys(_ data: Data) -> Bool {
        guard data.starts(with: "bplist".utf8) else { return true }
        let bytes = [UInt8](data)
        /// Zero where the file is too short, which Foundation goes on to refuse.
        func number(at offset: Int, width: Int = 1) -> Int {
            guard offset >= 0, width <= 8, offset <= bytes.count - width else { return 0 }
            return Int(
                clamping: UInt32(clamping: bytes[offset..<offset + width].reduce(UInt64(0)) { $0 << 8 | UInt64($1) }))
        }
        let (offsetWidth, referenceWidth) = (number(at: bytes.count - 26), number(at: bytes.count - 25))
        let (count, table) = (number(at: bytes.count - 24, width: 8), number(at: bytes.count - 8, width: 8))
        func offset(of object: Int) -> Int { number(at: table + object * offsetWidth, width: offsetWidth) }
        var unreadKeys = bytes.count
        return count <= bytes.count
            && (0..<count).map(offset).allSatisfy { start in
                let marker = number(at: start)
                guard marker >> 4 == 0xD else { return marker >> 4 != 0xC }
                let countWidth = marker == 0xDF ? 1 << (number(at: start + 1) & 0x3) : 0
                let keyCount = countWidth == 0 ? marker & 0xF : number(at: start + 2, width: countWidth)
                let keys = start + (countWidth == 0 ? 1 : 2 + countWidth)
                unreadKeys -= keyCount
                return unreadKeys >= 0
                    && (0..<keyCount).allSatisfy {
                        let key = number(at: keys + $0 * referenceWidth, width: referenceWidth)
                        return (0x50..<0x70).contains(number(at: offset(of: key)))
                    }
            }
    }
}
