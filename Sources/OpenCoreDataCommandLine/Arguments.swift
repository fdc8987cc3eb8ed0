import OpenCoreDataFoundation

/// A command's words, checked against its syntax.
///
/// Options go anywhere, as `--name value` or `--name=value`. Everything after `--` is an operand.
package struct Arguments {
    package static let helpFlags: Set<String> = ["--help", "-h"]

    /// As many as the syntax names.
    package private(set) var operands: [String] = []
    private var given: [Option: [String]] = [:]

    package static func asksForHelp(_ words: [String]) -> Bool {
        words.prefix { $0 != "--" }.contains(where: helpFlags.contains)
    }

    package init(_ words: [String], syntax: Syntax) throws(UsageError) {
        var rest = words[...]
        var last: Option?
        while let word = rest.popFirst() {
            if word == "--" {
                operands += rest
                break
            } else if word.hasPrefix("-"), word != "-" {
                last = try readOption(word, from: &rest, syntax: syntax)
            } else if let last, last.takesSeveral, operands.count == syntax.operands.count {
                given[last]?.append(word)
            } else {
                operands.append(word)
            }
        }
        if operands.count > syntax.operands.count {
            let extra = operands[syntax.operands.count]
            throw UsageError("Unexpected argument \"\(extra)\". Put quotes around a value that has spaces.")
        }
        for (position, name) in syntax.operands.enumerated()
        where position >= operands.count || operands[position].isEmpty {
            throw UsageError("\(name) is missing.")
        }
        for option in syntax.options where option.isRequired && !contains(option) {
            throw UsageError("\(option.spelling) is missing.")
        }
    }

    package func contains(_ option: Option) -> Bool { given[option] != nil }

    package func values(of option: Option) -> [String] { given[option] ?? [] }

    package func value(of option: Option) -> String? { given[option]?.first }

    package func count(of option: Option) throws(UsageError) -> Int? {
        guard let text = value(of: option) else { return nil }
        guard let count = Int(text), count >= 0 else {
            throw UsageError("\(option.name) takes a whole number from 0 up, not \"\(text)\".")
        }
        return count
    }

    /// The value of `Option.format(_:)`.
    package func format<Format: CaseIterable & RawRepresentable<String>>() throws(UsageError) -> Format {
        try choice(of: .format(Format.self)) ?? Array(Format.allCases)[0]
    }

    /// The value of an option that takes one of an enumeration's names.
    package func choice<Choice: CaseIterable & RawRepresentable<String>>(of option: Option) throws(UsageError)
        -> Choice?
    {
        guard let name = value(of: option) else { return nil }
        guard let choice = Choice(rawValue: name) else {
            let names = Choice.allCases.map(\.rawValue).joined(separator: ", ")
            throw UsageError("\(option.name) takes one of \(names), not \"\(name)\".")
        }
        return choice
    }

    private mutating func readOption(_ word: String, from rest: inout ArraySlice<String>, syntax: Syntax)
        throws(UsageError) -> Option
    {
        // By scalars, because a value that starts with a combining mark forms one character with the sign.
        let parts = word.unicodeScalars.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
            .map { String($0) }
        let (name, attached) = (parts[0], parts.dropFirst().first)
        let names = syntax.options.map(\.name)
        guard let option = syntax.options.first(where: { $0.name == name }) else {
            throw UsageError("There is no option \(name).\(Suggestion.sentence(for: name, among: names + ["--help"]))")
        }
        guard option.isRepeatable || !contains(option) else { throw UsageError("\(name) is given more than once.") }
        guard let placeholder = option.placeholder else {
            guard attached == nil else { throw UsageError("\(name) takes no value.") }
            given[option] = []
            return option
        }
        guard let value = attached ?? rest.popFirst(), !value.isEmpty, attached != nil || !names.contains(value) else {
            throw UsageError("\(name) needs a value: \(name) \(placeholder).")
        }
        given[option, default: []].append(value)
        return option
    }
}
