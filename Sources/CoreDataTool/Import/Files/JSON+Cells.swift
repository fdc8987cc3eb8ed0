import OpenCoreDataCommandLine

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

    var isNull: Bool {
        guard case .null = self else { return false }
        return true
    }
}
