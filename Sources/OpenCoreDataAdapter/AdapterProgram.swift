import OpenCoreDataCommandLine

/// The `coredata-adapt` program.
package struct AdapterProgram: Program {
    package static let name: String = "coredata-adapt"

    package let output: Output
    package let messages: Output

    package init(output: Output, messages: Output) {
        self.output = output
        self.messages = messages
    }

    package func dispatch(_ words: [String]) throws -> ExitStatus { throw UsageError("There are no commands yet.") }
}
