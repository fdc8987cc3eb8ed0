/// Something that a program does. It checks its arguments when it is made, so wrong usage touches no file.
package protocol Command {
    static var syntax: Syntax { get }

    init(_ arguments: Arguments) throws(UsageError)

    func run(output: Output, messages: Output) throws
}

/// A command line that a program cannot make sense of.
package struct UsageError: Error {
    package let message: String

    package init(_ message: String) { self.message = message }
}

package struct Option: Hashable, Sendable {
    /// With its dashes.
    let name: String
    /// What stands for the value in help, or nil for a flag that takes none.
    let placeholder: String?
    let help: String
    let isRequired: Bool
    let isRepeatable: Bool

    package init(
        name: String, placeholder: String? = nil, help: String, isRequired: Bool = false, isRepeatable: Bool = false
    ) {
        self.name = name
        self.placeholder = placeholder
        self.help = help
        self.isRequired = isRequired
        self.isRepeatable = isRepeatable
    }

    /// An option that takes one of an enumeration's names.
    package init<Choice: CaseIterable & RawRepresentable<String>>(_ name: String, of _: Choice.Type, help: String) {
        self.init(name: name, placeholder: Choice.allCases.map(\.rawValue).joined(separator: "|"), help: help)
    }

    package var spelling: String { placeholder.map { "\(name) \($0)" } ?? name }

    /// `--format`, for an enumeration whose first case is the default.
    package static func format<Format: CaseIterable & RawRepresentable<String>>(_: Format.Type) -> Option {
        Option("--format", of: Format.self, help: "The default is \(Array(Format.allCases)[0].rawValue).")
    }
}

/// What a command accepts. Both parsing and help follow from it.
package struct Syntax: Sendable {
    package let name: String
    package let summary: String
    package let operands: [String]
    package let options: [Option]
    package let details: String
    package let example: String

    package init(
        name: String, summary: String, operands: [String], options: [Option], details: String, example: String
    ) {
        self.name = name
        self.summary = summary
        self.operands = operands
        self.options = options
        self.details = details
        self.example = example
    }

    /// - Parameter parents: The words that come before the command's name.
    package func help(under parents: String...) -> String {
        let required = operands + options.filter(\.isRequired).map(\.spelling)
        let usage = parents + [name] + required + (options.allSatisfy(\.isRequired) ? [] : ["[OPTIONS]"])
        return """
            \(summary)

            Usage: \(usage.joined(separator: " "))

            \(details)

            Options:
            \(Self.listing(options.map { ($0.spelling, $0.help) } + [("-h, --help", "Show this help.")]))

            Example:
              \(example)

            """
    }

    package static func listing(_ entries: [(term: String, meaning: String)]) -> String {
        let width = entries.map(\.term.count).max() ?? 0
        return entries.map { "  \($0.term.padded(to: width))  \($0.meaning)" }.joined(separator: "\n")
    }
}
