import Foundation

/// What is wrong with the bytes being read. The entry points turn it into an `NSError` that says which bytes.
package struct FormatError: Error {
    /// A clause without a full stop.
    package var cause: String
    package var line: Int?
    /// Whether the input is sound, but holds something that cannot be represented.
    package var isUnsupported: Bool = false

    package init(_ cause: String, line: Int? = nil) {
        self.cause = cause
        self.line = line
    }

    package static func unsupported(_ thing: String) -> FormatError {
        var error = FormatError("it holds \(thing), which is not supported")
        error.isUnsupported = true
        return error
    }

    /// Runs a reader, and reports its failure as one of `subject`, such as "The model".
    package static func reporting<Result>(_ subject: String, file: URL? = nil, _ read: () throws -> Result) throws
        -> Result
    {
        do {
            return try read()
        } catch let error as FormatError {
            let message = "\(subject) cannot be read: \(error.line.map { "line \($0): " } ?? "")\(error.cause)."
            let code: ErrorCode = error.isUnsupported ? .featureUnsupported : .fileReadCorrupt
            throw file.map { code.error(file: $0, message) } ?? code.error(message)
        }
    }
}
