import OpenCoreDataCommandLine

/// A JSON value whose objects keep their order and whose numbers keep their spelling, as Foundation's do not.
enum JSON {
    case null
    case boolean(Bool)
    case number(String)
    case string(String)
    case array([JSON])
    case object([(key: String, value: JSON)])

    init(_ string: String?) { self = string.map(JSON.string) ?? .null }

    init(_ integer: Int?) { self = integer.map { .number(String($0)) } ?? .null }

    init(_ strings: [String]) { self = .array(strings.map(JSON.string)) }

    /// On one line.
    var compact: String {
        var text = ""
        append(to: &text, indent: nil)
        return text
    }

    var indented: String {
        var text = ""
        append(to: &text, indent: "\n")
        return text
    }

    /// - Parameter indent: What starts a line at this depth, or nil to stay on one.
    private func append(to text: inout String, indent: String?) {
        switch self {
        case .null: text += "null"
        case .boolean(let flag): text += flag ? "true" : "false"
        case .number(let digits): text += digits
        case .string(let string): Self.append(string, to: &text)
        case .array(let items):
            Self.append(items.lazy.map { (nil, $0) }, between: ("[", "]"), to: &text, indent: indent)
        case .object(let pairs):
            Self.append(pairs.lazy.map { ($0, $1) }, between: ("{", "}"), to: &text, indent: indent)
        }
    }

    private static func append(
        _ members: some Collection<(String?, JSON)>, between brackets: (String, String), to text: inout String,
        indent: String?
    ) {
        let inner = indent.map { $0 + "  " }
        text += brackets.0
        for (position, (key, value)) in members.enumerated() {
            if position > 0 { text += "," }
            text += inner ?? ""
            if let key {
                append(key, to: &text)
                text += indent == nil ? ":" : ": "
            }
            value.append(to: &text, indent: inner)
        }
        if !members.isEmpty { text += indent ?? "" }
        text += brackets.1
    }

    /// Escapes more than JSON demands, so that the text is also safe to show in a terminal.
    private static func append(_ string: String, to text: inout String) {
        text += "\""
        text += string.escaping { $0 == "\"" || $0 == "\\" || $0.steersTerminal }
        text += "\""
    }
}

extension JSON: Equatable {
    static func == (left: JSON, right: JSON) -> Bool { left.compact == right.compact }
}

extension JSON: ExpressibleByDictionaryLiteral {
    init(dictionaryLiteral pairs: (String, JSON)...) { self = .object(pairs) }
}
