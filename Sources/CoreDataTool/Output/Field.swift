import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// One property of one object, ready for any of the output formats.
enum Field: Equatable {
    struct Element: Equatable {
        let name: String
        let value: Field
    }

    case null
    case boolean(Bool)
    case number(String)
    /// A number that JSON has as a string, because readers would round it.
    case decimal(String)
    case text(String)
    case bytes(Data)
    /// The IDs in a to-many.
    case members([String])
    case composite([Element])
    /// What a key path finds through a to-many.
    case list([Field])
    /// The collection or the object that bytes were decoded to.
    case contents(JSON)
    /// In place of a value, a message that names it and the cause.
    case unreadable(String)

    /// The key under which JSON has that message.
    static let unreadableKey: String = "$unreadable"

    /// What a value of an attribute's type, or an object's key, looks like. External values have to be read first.
    init(_ value: Value, as type: AttributeType, in schema: Schema) {
        self =
            switch (value, type) {
            case (.null, _): .null
            case (.integer(let integer), .boolean): .boolean(integer != 0)
            case (.integer, .date), (.real, .date): Field(date: value.double ?? 0)
            case (.integer(let integer), _): .number(String(integer))
            case (.real(let real), _): Field(real, isFloat: type == .float)
            case (.decimal(let decimal), _): .decimal(decimal.description)
            case (.text(let text), _): .text(text)
            case (.bytes(let bytes), .uuid): Field(uuid: bytes)
            case (.bytes(let bytes), _): .bytes(bytes)
            case (.object(let key), _): .text(schema.identifier(of: key))
            case (.external, _): .text("external")
            }
    }

    init(date seconds: Double) { self = Timestamp.text(secondsSince2001: seconds).map(Field.text) ?? Field(seconds) }

    init(_ real: Double, isFloat: Bool = false) {
        guard real.isFinite else {
            self = .text(real.isNaN ? "NaN" : real < 0 ? "-Infinity" : "Infinity")
            return
        }
        // A float is stored widened, and 0.1 would show as 0.10000000149011612.
        // Its digits are spelt as a double's, which do not take an exponent from 2²⁴ up.
        let shortest = isFloat ? Float(exactly: real).flatMap { Double($0.description) } : nil
        // Read as a double and then narrowed, a few floats' shortest digits round twice and give a neighbour.
        self = .number((shortest.flatMap { Double(Float($0)) == real ? $0 : nil } ?? real).description)
    }

    init(uuid bytes: Data) {
        guard bytes.count == MemoryLayout<uuid_t>.size else {
            self = .bytes(bytes)
            return
        }
        self = .text(UUID(uuid: bytes.withUnsafeBytes { $0.loadUnaligned(as: uuid_t.self) }).uuidString)
    }

    var json: JSON {
        switch self {
        case .null: .null
        case .boolean(let flag): .boolean(flag)
        case .number(let digits): .number(digits)
        case .decimal(let text), .text(let text): .string(text)
        case .bytes(let data): .string(data.base64EncodedString())
        case .members(let identifiers): JSON(identifiers)
        case .composite(let elements): .object(elements.map { ($0.name, $0.value.json) })
        case .list(let fields): .array(fields.map(\.json))
        case .contents(let json): json
        case .unreadable(let message): [Self.unreadableKey: .string(message)]
        }
    }

    /// For a table, where bytes and members are only counted.
    var summary: String {
        switch self {
        case .null: "nil"
        case .boolean(let flag): String(flag)
        case .number(let text), .decimal(let text), .text(let text): text
        case .bytes(let data): data.count == 1 ? "1 byte" : "\(data.count) bytes"
        case .members(let identifiers): identifiers.count == 1 ? "1 object" : "\(identifiers.count) objects"
        case .composite(let elements): "{\(elements.map { "\($0.name): \($0.value.summary)" }.joined(separator: ", "))}"
        case .list(let fields): "[\(fields.map(\.summary).joined(separator: ", "))]"
        case .contents(let json): json.compact
        case .unreadable: "(unreadable)"
        }
    }

    /// The messages of the unreadable values in it.
    var problems: [String] {
        switch self {
        case .unreadable(let message): [message]
        case .composite(let elements): elements.flatMap(\.value.problems)
        case .list(let fields): fields.flatMap(\.problems)
        default: []
        }
    }
}
