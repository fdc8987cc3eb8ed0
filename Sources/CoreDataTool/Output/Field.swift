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
        }
    }
}
