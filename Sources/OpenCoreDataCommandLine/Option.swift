/// A flag, or an option with a value, that a command accepts.
package struct Option: Hashable, Sendable {
    /// With its dashes.
    let name: String
    /// What stands for the value in help, or nil for a flag that takes none.
    let placeholder: String?
    let help: String
    let isRequired: Bool
    let isRepeatable: Bool
    /// Whether further values may follow the first, once the command has all its operands.
    let takesSeveral: Bool

    package init(
        name: String, placeholder: String? = nil, help: String, isRequired: Bool = false, isRepeatable: Bool = false,
        takesSeveral: Bool = false
    ) {
        self.name = name
        self.placeholder = placeholder
        self.help = help
        self.isRequired = isRequired
        self.isRepeatable = isRepeatable
        self.takesSeveral = takesSeveral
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
