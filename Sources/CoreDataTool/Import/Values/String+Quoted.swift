import OpenCoreDataCommandLine

extension String {
    /// For a message: cut short, and safe for a terminal.
    var quoted: String { "\"\(fitted(to: 48))\"" }
}
