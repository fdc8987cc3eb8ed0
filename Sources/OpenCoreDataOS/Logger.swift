/// Writes messages to standard error. Interpolated text is hidden unless it is marked public:
///
///     logger.error("Cannot open \(name, privacy: .public) for \(user)")  // Cannot open Pantry for <private>
public struct Logger: Sendable {
    private let source: OSLog

    /// Writes through the given log.
    public init(_ log: OSLog = .default) { source = log }

    /// Both names start each line.
    public init(subsystem: String, category: String) { source = OSLog(subsystem: subsystem, category: category) }

    /// Writes a message at any level.
    public func log(level: OSLogType, _ message: OSLogMessage) { source.write(level, message.text) }

    /// Writes a notice.
    public func log(_ message: OSLogMessage) { log(level: .default, message) }

    /// Writes a message for development.
    public func trace(_ message: OSLogMessage) { log(level: .debug, message) }

    /// Writes a message for development.
    public func debug(_ message: OSLogMessage) { log(level: .debug, message) }

    /// Writes a helpful message.
    public func info(_ message: OSLogMessage) { log(level: .info, message) }

    /// Writes a notice.
    public func notice(_ message: OSLogMessage) { log(level: .default, message) }

    /// Writes a warning, at the level of an error.
    public func warning(_ message: OSLogMessage) { log(level: .error, message) }

    /// Writes an error.
    public func error(_ message: OSLogMessage) { log(level: .error, message) }

    /// Writes a bug.
    public func critical(_ message: OSLogMessage) { log(level: .fault, message) }

    /// Writes a bug.
    public func fault(_ message: OSLogMessage) { log(level: .fault, message) }
}
