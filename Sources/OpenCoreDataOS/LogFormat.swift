// swift-format-ignore-file: AlwaysUseLowerCamelCase

import Foundation

/// Writes a message in the manner of `printf`. Text and objects are hidden, unless the format says `%{public}@`.
public func os_log(_ message: StaticString, log: OSLog = .default, type: OSLogType = .default, _ args: Any?...) {
    log.write(type, LogFormat.fill("\(message)", with: args))
}

/// The same, with the level first.
@_disfavoredOverload
public func os_log(_ type: OSLogType, log: OSLog = .default, _ message: StaticString, _ args: Any?...) {
    log.write(type, LogFormat.fill("\(message)", with: args))
}

/// The same, for a message with interpolations.
public func os_log(_ type: OSLogType, log: OSLog = .default, _ message: OSLogMessage) { log.write(type, message.text) }

/// The same, as a notice.
@_disfavoredOverload
public func os_log(_ message: OSLogMessage) { OSLog.default.write(.default, message.text) }

enum LogFormat {
    static func fill(_ format: String, with arguments: [Any?]) -> String {
        var rest = arguments[...]
        let placeholder = /%(?:\{(?<tags>[^}]*)\})?(?<flags>[-+ #0-9.]*)(?:hh?|ll?|[qztjL])?(?<kind>[@%a-zA-Z])/
        return format.replacing(placeholder) { match in
            guard match.kind != "%" else { return "%" }
            guard let argument = rest.popFirst() else { return "<missing>" }
            let tags = Set((match.tags ?? "").split { $0 == "," || $0 == " " })
            let privacy: OSLogPrivacy =
                tags.contains("public")
                ? .public
                : tags.isDisjoint(with: ["private", "sensitive"])
                    ? .auto : .private(mask: tags.contains("mask.hash") ? .hash : .none)
            let number = number(argument, flags: match.flags, kind: match.kind)
            return privacy.shown(number ?? argument.map { "\($0)" } ?? "(null)", isScalar: number != nil)
        }
    }

    /// Nil unless both the placeholder and the argument are numbers. The argument's own type decides its size.
    private static func number(_ argument: Any?, flags: Substring, kind: Substring) -> String? {
        switch argument {
        case let integer as any BinaryInteger where "diuxXo".contains(kind):
            String(format: "%\(flags)ll\(kind)", Int64(truncatingIfNeeded: integer))
        case let real as any BinaryFloatingPoint where "feEgG".contains(kind):
            String(format: "%\(flags)\(kind)", Double(real))
        case let truth as Bool where kind == "d": truth ? "1" : "0"
        default: nil
        }
    }
}
