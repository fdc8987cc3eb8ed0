import OpenCoreDataCommandLine
import OpenCoreDataFoundation

/// Tells of the values that cannot be read, as they are printed. A store without its external files has thousands,
/// so it names the first few and counts the rest.
final class UnreadableLog {
    static let advice: String = "Pass --skip-unreadable to go on without such values."
    private static let namedCount: Int = 10

    let messages: Output
    private let isStrict: Bool
    private var count: Int = 0

    /// - Parameter isStrict: Whether such a value is an error, as in a backup.
    init(on messages: Output, isStrict: Bool = false) { (self.messages, self.isStrict) = (messages, isStrict) }

    deinit {
        if count > Self.namedCount { messages.note("In all, \(count) values cannot be read.") }
    }

    func check(_ fields: [Field?]) throws {
        for case let field? in fields { try field.problems.forEach(report) }
    }

    func report(_ message: String) throws {
        if isStrict { throw ErrorCode.fileReadUnknown.error("\(message) \(Self.advice)") }
        count += 1
        if count <= Self.namedCount { messages.note(message) }
    }
}
