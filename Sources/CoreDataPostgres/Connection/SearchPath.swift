/// The schemas that a value of the setting `search_path` names.
struct SearchPath: Sendable {
    /// Stands for the schema that is named after the role.
    static let user: String = "$user"

    let names: [String]

    /// Outside double quotes, the server ignores spaces and the case of ASCII letters.
    init(_ setting: String) {
        var names: [String] = [""]
        var (isQuoted, previous): (Bool, Character?) = (false, nil)
        for character in setting {
            defer { previous = character }
            if character == "\"" {
                isQuoted.toggle()
                if isQuoted, previous == "\"" { names[names.count - 1].append(character) }
            } else if !isQuoted, character == "," {
                names.append("")
            } else if isQuoted || !(character.isASCII && character.isWhitespace) {
                names[names.count - 1] += isQuoted || !character.isASCII ? String(character) : character.lowercased()
            }
        }
        self.names = names.filter { !$0.isEmpty }
    }

    /// The path in libpq's `options`, which are read as the server's command line. Nil if they set none.
    init?(options: String) {
        var words: [String] = [""]
        var isEscaped = false
        for character in options {
            if !isEscaped, character.isASCII, character.isWhitespace {
                words.append("")
            } else if isEscaped || character != "\\" {
                words[words.count - 1].append(character)
            }
            isEscaped = !isEscaped && character == "\\"
        }
        let starts = ["", "-c", "--"].flatMap { [$0 + "search_path=", $0 + "search-path="] }
        guard let word = words.last(where: { starts.contains(where: $0.lowercased().hasPrefix) }) else { return nil }
        self.init(String(word.drop { $0 != "=" }.dropFirst()))
    }

    /// The first schema that it names outright.
    var firstNamed: String? { names.first { $0 != Self.user } }
}
