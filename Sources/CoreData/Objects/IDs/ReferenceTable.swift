import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What names an object among those of its entity in its store.
enum Reference: Hashable, Sendable {
    case integer(Int64)
    case text(String)

    /// Nil for anything but a string or a whole number.
    init?(object: Any) {
        switch Value.natural(Constant(object)) {
        case (.text(let text), .string)?:
            self = .text(text)
        case (let value, let type)? where type.isNumeric:
            guard let integer = value.truncatedInteger, value == .integer(integer) else { return nil }
            self = .integer(integer)
        default:
            return nil
        }
    }

    /// Reads what `uriComponent` writes.
    init?(uriComponent: String) {
        let rest = String(uriComponent.unicodeScalars.dropFirst())
        switch (uriComponent.utf8.first, Self.integer(spelled: rest)) {
        case (UInt8(ascii: "p"), let integer?): self = .integer(integer)
        case (UInt8(ascii: "p"), nil), (UInt8(ascii: "s"), .some):
            self = .text(rest)
        default: return nil
        }
    }

    /// `p` and the reference. A string that would be read back as a number has `s` instead.
    var uriComponent: String {
        switch self {
        case .integer(let integer): "p\(integer)"
        case .text(let text): (Self.integer(spelled: text) == nil ? "p" : "s") + text
        }
    }

    private static func integer(spelled text: String) -> Int64? { Int64(text).flatMap { "\($0)" == text ? $0 : nil } }
}

/// Gives each reference of an incremental store a primary key, for as long as the store or one of its IDs lives.
final class ReferenceTable: Sendable {
    private struct Name: Hashable {
        let entity: Int
        let reference: Reference
    }

    private let state: Lock<(references: [Reference], numbers: [Name: Int64])> = Lock(([], [:]))

    func key(for reference: Reference, entity: Int) -> ObjectKey {
        let name = Name(entity: entity, reference: reference)
        let number = state.withLock { state in
            if let number = state.numbers[name] { return number }
            state.references.append(reference)
            state.numbers[name] = Int64(state.references.count)
            return Int64(state.references.count)
        }
        return ObjectKey(entity: entity, number: number)
    }

    /// Nil for a key that this table has not issued.
    func reference(for key: ObjectKey) -> Reference? {
        let index = Int(key.untagged.number) - 1
        return state.withLock { $0.references.indices.contains(index) ? $0.references[index] : nil }
    }
}
