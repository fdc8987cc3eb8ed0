import Foundation

/// What an app says about itself for `--help`, and the options that it takes.
public struct Usage {
    public struct Option {
        let name: String
        let valueName: String?
        let help: String

        /// - Parameter value: What the help calls the word that follows the option, or nil if none does.
        public init(_ name: String, value: String? = nil, help: String) {
            (self.name, valueName, self.help) = (name, value, help)
        }

        var synopsis: String { valueName.map { "\(name) \($0)" } ?? name }
    }

    private let name: String
    private let summary: String
    private let options: [Option]

    public init(_ name: String, summary: String, options: [Option] = []) {
        (self.name, self.summary) = (name, summary)
        self.options = options + [Option("--help", help: "Shows this text.")]
    }

    /// Reads the command line. Call it before opening the store, since it exits for `--help` and for a mistake.
    ///
    /// - Returns: The options that were given, by name. One that takes no value has an empty one.
    @discardableResult
    public func parse() -> [String: String] {
        var words = CommandLine.arguments.dropFirst()
        if words.contains("--help") || words.contains("-h") {
            print(help)
            exit(0)
        }
        var given: [String: String] = [:]
        while let word = words.popFirst() {
            guard let option = options.first(where: { $0.name == word }) else {
                refuse("There is no option \(word.debugDescription).")
            }
            guard let value = option.valueName == nil ? "" : words.popFirst() else {
                refuse("Write it as \(option.synopsis).")
            }
            given[word] = value
        }
        return given
    }

    /// Says what is wrong with the command line, and exits with status 2.
    public func refuse(_ problem: String) -> Never {
        FileHandle.standardError.write(Data("\(name): \(problem) See \(name) --help.\n".utf8))
        exit(2)
    }

    private var help: String {
        let width = options.map(\.synopsis.count).max() ?? 0
        let lines = options.map { "  \($0.synopsis.padding(toLength: width, withPad: " ", startingAt: 0))  \($0.help)" }
        return """
            Usage: \(name) \(options.map { "[\($0.synopsis)]" }.joined(separator: " "))

            \(summary)
            Its keys are listed at the foot of the screen.
            Its data is in $XDG_DATA_HOME/\(name), or else in ~/.local/share/\(name).

            \(lines.joined(separator: "\n"))
            """
    }
}
