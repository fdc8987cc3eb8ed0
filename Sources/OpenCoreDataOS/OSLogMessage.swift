import Foundation

/// The text of a `Logger`'s message, with its private values hidden.
public struct OSLogMessage: ExpressibleByStringInterpolation {
    let text: String

    /// A literal is always shown.
    public init(stringLiteral value: String) { text = value }

    /// For the compiler.
    public init(stringInterpolation: OSLogInterpolation) { text = stringInterpolation.text }
}

/// How a floating-point number is written.
public struct OSLogFloatFormatting: Sendable {
    fileprivate let format: String

    /// With six decimals.
    public static let fixed: OSLogFloatFormatting = fixed(precision: 6)
    /// With an exponent.
    public static let exponential: OSLogFloatFormatting = OSLogFloatFormatting(format: "%e")
    /// The shorter of the two other forms.
    public static let hybrid: OSLogFloatFormatting = OSLogFloatFormatting(format: "%g")

    /// With this many decimals.
    public static func fixed(precision: Int) -> OSLogFloatFormatting { OSLogFloatFormatting(format: "%.\(precision)f") }
}

/// How an integer is written.
public struct OSLogIntegerFormatting: Sendable {
    fileprivate let radix: Int

    /// In base 10.
    public static let decimal: OSLogIntegerFormatting = OSLogIntegerFormatting(radix: 10)
    /// In base 16.
    public static let hex: OSLogIntegerFormatting = OSLogIntegerFormatting(radix: 16)
    /// In base 8.
    public static let octal: OSLogIntegerFormatting = OSLogIntegerFormatting(radix: 8)
}

/// Puts an `OSLogMessage` together.
public struct OSLogInterpolation: StringInterpolationProtocol {
    fileprivate var text: String = ""

    /// For the compiler.
    public init(literalCapacity: Int, interpolationCount: Int) { text.reserveCapacity(literalCapacity) }

    /// For the compiler.
    public mutating func appendLiteral(_ literal: String) { text += literal }

    /// Any value but a number or a Boolean is hidden by default.
    @_disfavoredOverload
    public mutating func appendInterpolation<Value>(_ value: @autoclosure () -> Value, privacy: OSLogPrivacy = .auto) {
        text += privacy.shown(String(describing: value()), isScalar: Value.self == Bool.self)
    }

    /// An integer is shown by default.
    public mutating func appendInterpolation(
        _ number: @autoclosure () -> some BinaryInteger, format: OSLogIntegerFormatting = .decimal,
        privacy: OSLogPrivacy = .auto
    ) {
        text += privacy.shown(String(number(), radix: format.radix), isScalar: true)
    }

    /// A floating-point number is shown by default.
    public mutating func appendInterpolation(
        _ number: @autoclosure () -> some BinaryFloatingPoint, format: OSLogFloatFormatting = .fixed,
        privacy: OSLogPrivacy = .auto
    ) {
        text += privacy.shown(String(format: format.format, Double(number())), isScalar: true)
    }
}
