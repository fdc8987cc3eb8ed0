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
    var compact: String { text(indent: nil) }

    var indented: String { text(indent: "\n") }

    private func text(indent: String?) -> String {
        var bytes: [UInt8] = []
        append(to: &bytes, indent: indent)
        return String(decoding: bytes, as: UTF8.self)
    }

    /// - Parameter indent: What starts a line at this depth, or nil to stay on one.
    func append(to bytes: inout [UInt8], indent: String? = nil) {
        switch self {
        case .null: bytes.append(text: "null")
        case .boolean(let flag): bytes.append(text: flag ? "true" : "false")
        case .number(let digits): bytes.append(text: digits)
        case .string(let string): Self.append(string, to: &bytes)
        case .array(let items):
            Self.append(items.lazy.map { (nil, $0) }, between: ("[", "]"), to: &bytes, indent: indent)
        case .object(let pairs):
            Self.append(pairs.lazy.map { ($0, $1) }, between: ("{", "}"), to: &bytes, indent: indent)
        }
    }

    private static func append(
        _ members: some Collection<(String?, JSON)>, between brackets: (String, String), to bytes: inout [UInt8],
        indent: String?
    ) {
        let inner = indent.map { $0 + "  " }
        bytes.append(text: brackets.0)
        for (position, (key, value)) in members.enumerated() {
            if position > 0 { bytes.append(text: ",") }
            bytes.append(text: inner ?? "")
            if let key {
                append(key, to: &bytes)
                bytes.append(text: indent == nil ? ":" : ": ")
            }
            value.append(to: &bytes, indent: inner)
        }
        if !members.isEmpty { bytes.append(text: indent ?? "") }
        bytes.append(text: brackets.1)
    }

    /// Escapes more than JSON demands, so that the text is also safe to show in a terminal.
    private static func append(_ string: String, to bytes: inout [UInt8]) {
        let quote = UInt8(ascii: "\"")
        let isPlain = !string.containsByte { $0 < 0x20 || $0 > 0x7E || $0 == quote || $0 == UInt8(ascii: "\\") }
        bytes.append(quote)
        bytes.append(text: isPlain ? string : string.escaping { $0 == "\"" || $0 == "\\" || $0.steersTerminal })
        bytes.append(quote)
    }
}

extension JSON: Equatable {
    static func == (left: JSON, right: JSON) -> Bool { left.compact == right.compact }
}

extension JSON: ExpressibleByDictionaryLiteral {
    init(dictionaryLiteral pairs: (String, JSON)...) { self = .object(pairs) }
}
