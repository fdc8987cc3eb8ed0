import Foundation

/// A message for the user. Thrown from a key command or a prompt, it appears on the status line.
public struct AppError: LocalizedError {
    public let errorDescription: String?

    public init(_ message: String) { errorDescription = message }

    public init(cannotOpen url: URL, because cause: any Error) {
        self.init("Cannot open \(url.path), so it was left as it is. \(cause.localizedDescription)")
    }
}

extension String {
    /// The text without the spaces around it. It throws if nothing is left.
    public func asName() throws -> String {
        let name = trimmingCharacters(in: .whitespacesAndNewlines)
        guard !name.isEmpty else { throw AppError("A name cannot be empty.") }
        return name
    }
}
