// Apple's `os` brings Foundation along, and adapted source imports this module in its place.
@_exported import Foundation

/// How severe a message is.
public struct OSLogType: RawRepresentable, Hashable, Sendable {
    /// Apple's number for the level.
    public let rawValue: UInt8

    /// An unknown number is shown as a notice.
    public init(rawValue: UInt8) { self.rawValue = rawValue }

    /// A notice.
    public static let `default`: OSLogType = OSLogType(rawValue: 0)
    /// Helpful, but not essential.
    public static let info: OSLogType = OSLogType(rawValue: 1)
    /// For development.
    public static let debug: OSLogType = OSLogType(rawValue: 2)
    /// An error that the program met.
    public static let error: OSLogType = OSLogType(rawValue: 16)
    /// A bug in the program.
    public static let fault: OSLogType = OSLogType(rawValue: 17)

    var name: String { [Self.info: "info", .debug: "debug", .error: "error", .fault: "fault"][self] ?? "notice" }
}

/// A source of messages. Each becomes one line on standard error: `[subsystem:category] level: text`.
public final class OSLog: NSObject, Sendable {
    /// It has no subsystem and no category.
    public static let `default`: OSLog = OSLog(prefix: "")
    /// It writes nothing.
    public static let disabled: OSLog = OSLog(prefix: nil)

    private let prefix: String?

    private init(prefix: String?) { self.prefix = prefix }

    /// Both names start each line.
    public convenience init(subsystem: String, category: String) { self.init(prefix: "[\(subsystem):\(category)] ") }

    /// True of every level, unless this is `disabled`.
    public func isEnabled(type: OSLogType) -> Bool { prefix != nil }

    /// Control characters are escaped, so that a value can neither forge a line nor steer a terminal.
    func line(_ type: OSLogType, _ text: String) -> String? {
        let escaped = text.unicodeScalars.map {
            $0.properties.generalCategory == .control ? $0.escaped(asASCII: true) : String($0)
        }
        return prefix.map { "\($0)\(type.name): \(escaped.joined())\n" }
    }

    func write(_ type: OSLogType, _ text: String) {
        guard let line = line(type, text) else { return }
        // A program goes on when its log cannot be written.
        try? FileHandle.standardError.write(contentsOf: Data(line.utf8))
    }
}
