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
