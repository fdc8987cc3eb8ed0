/// One of the tool's commands. It checks its arguments when it is made, so wrong usage touches no file.
protocol Command {
    static var syntax: Syntax { get }

    init(_ arguments: Arguments) throws(UsageError)

    func run(output: Output) throws
}

/// A command line that the tool cannot make sense of.
struct UsageError: Error {
    let message: String

    init(_ message: String) { self.message = message }
}

struct Option: Hashable {
    /// With its dashes.
    let name: String
    /// What stands for the value in help, or nil for a flag that takes none.
    var placeholder: String?
    let help: String
    var isRequired: Bool = false
    var isRepeatable: Bool = false

    var spelling: String { placeholder.map { "\(name) \($0)" } ?? name }

    /// `--format`, for an enumeration whose first case is the default.
    static func format<Format: CaseIterable & RawRepresentable<String>>(_: Format.Type) -> Option {
        let names = Format.allCases.map(\.rawValue)
        return Option(
            name: "--format", placeholder: names.joined(separator: "|"), help: "The default is \(names[0]).")
    }
}

/// What a command accepts. Both parsing and help follow from it.
struct Syntax {
    let name: String
    let summary: String
    let operands: [String]
    let options: [Option]
    let details: String
    let example: String

    var help: String {
        let required = operands + options.filter(\.isRequired).map(\.spelling)
        let usage = [name] + required + (options.allSatisfy(\.isRequired) ? [] : ["[OPTIONS]"])
        return """
            \(summary)

            Usage: coredata \(usage.joined(separator: " "))

            \(details)

            Options:
            \(Self.listing(options.map { ($0.spelling, $0.help) } + [("-h, --help", "Show this help.")]))

            Example:
              \(example)

            """
    }

    static func listing(_ entries: [(term: String, meaning: String)]) -> String {
        let width = entries.map(\.term.count).max() ?? 0
        return entries.map { "  \($0.term.padded(to: width))  \($0.meaning)" }.joined(separator: "\n")
    }
}
