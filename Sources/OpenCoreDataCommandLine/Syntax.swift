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
