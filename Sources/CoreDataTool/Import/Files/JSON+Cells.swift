import OpenCoreDataCommandLine
import OpenCoreDataSchema

extension JSON {
    /// A string or a number, as a name for an object.
    var label: String? {
        switch self {
        case .string(let text), .number(let text): text
        default: nil
        }
    }

    /// For a message.
    var shown: String {
        guard case .string(let text) = self else { return compact.fitted(to: 48) }
        return text.quoted
    }

    /// Whether `export --skip-unreadable` wrote it in place of a value.
    var marksUnreadable: Bool {
        switch self {
        case .object(let pairs): pairs.first?.key == Field.unreadableKey
        case .string(let text): text.hasPrefix("{\"\(Field.unreadableKey)\":")
        default: false
        }
    }

    /// What names each destination of a relationship. A to-many takes one, or an array of them.
    func references(for relationship: Property) throws -> [JSON] {
        guard relationship.kind == .toMany else { return isNull ? [] : [self] }
        var value = self
        if case .string(let text) = value, text.hasPrefix("[") { value = try JSONScanner.parse(text) }
        guard case .array(let items) = value else { return [value] }
        return items
    }

    var isNull: Bool {
        guard case .null = self else { return false }
        return true
    }
}
