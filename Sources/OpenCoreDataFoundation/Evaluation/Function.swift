import Foundation

/// A built-in function other than a `Statistic`. The raw values are Apple's names.
///
/// The result is nil when an argument is nil or the result is undefined, as for a division by zero.
enum Function: String, CaseIterable {
    case add = "add:to:"
    case subtract = "from:subtract:"
    case multiply = "multiply:by:"
    case divide = "divide:by:"
    case modulus = "modulus:by:"
    case power = "raise:toPower:"
    case squareRoot = "sqrt:"
    case logarithm = "log:"
    case naturalLogarithm = "ln:"
    case exponential = "exp:"
    case floor = "floor:"
    case ceiling = "ceiling:"
    case truncate = "trunc:"
    case absolute = "abs:"
    case bitwiseAnd = "bitwiseAnd:with:"
    case bitwiseOr = "bitwiseOr:with:"
    case bitwiseXor = "bitwiseXor:with:"
    case leftShift = "leftshift:by:"
    case rightShift = "rightshift:by:"
    case complement = "onesComplement:"
    case uppercase = "uppercase:"
    case lowercase = "lowercase:"
    case canonical = "canonical:"
    case length = "length:"
    case now = "now"
    case random = "random"
    case randomBelow = "randomn:"
    case noIndex = "noindex:"
    case distinct = "distinct:"
    case index = "objectFrom:withIndex:"
    case cast = "castObject:toType:"

    /// Apple's name for a function or a statistic, which formats may write without the final colon.
    ///
    /// - Throws: An error when there is no such function, or it takes another number of arguments.
    static func fullName(of name: String, argumentCount: Int) throws -> String {
        let stem = name.hasSuffix(":") ? String(name.dropLast()) : name
        guard let fullName = fullNames[stem == "random" && argumentCount == 1 ? "randomn" : stem.lowercased()] else {
            let suggestion = Suggestion.sentence(for: name, among: fullNames.values)
            throw ErrorCode.formatting.error("There is no function \"\(name)\".\(suggestion)")
        }
        let expected = fullName.utf8.count { $0 == UInt8(ascii: ":") }
        guard argumentCount == expected else {
            throw ErrorCode.formatting.error(
                "The function \(fullName) takes \(expected) argument\(expected == 1 ? "" : "s"), not \(argumentCount).")
        }
        return fullName
    }

    private static let fullNames: [String: String] = Dictionary(
        uniqueKeysWithValues: (allCases.map(\.rawValue) + Statistic.allCases.map(\.rawValue)).map {
            ($0.lowercased().trimmingCharacters(in: [":"]), $0)
        })

    func apply(to arguments: [Constant]) throws -> Constant {
        guard let first = arguments.first, let last = arguments.last else {
            return self == .now ? .date(Date()) : .double(.random(in: 0..<1))
        }
        guard first != .null, last != .null else { return .null }
        switch self {
        case .noIndex: return first
        case .distinct: return .array(try first.members(for: rawValue).distinct)
        case .index: return try Self.member(of: first, at: last)
        case .cast: return try Self.cast(first, to: last)
        case .length: return try KeyPathReader.read("length", from: first)
        case .uppercase: return .string(try first.string(for: rawValue).uppercased())
        case .lowercase: return .string(try first.string(for: rawValue).lowercased())
        case .canonical:
            return .string(
                TextOptions([.caseInsensitive, .diacriticInsensitive]).fold(try first.string(for: rawValue)))
        default:
            let result = try calculate(Number(first, for: rawValue), Number(last, for: rawValue))
            switch (self, first, last) {
            case (_, .date, .date): return result.constant
            case (.add, .date, _), (.add, _, .date), (.subtract, .date, _): return result.date
            default: return result.constant
            }
        }
    }

    /// A function of one argument is given it twice. NaN stands for an undefined result.
    private func calculate(_ left: Number, _ right: Number) throws -> Number {
        switch (self, left) {
        case (.add, _): try left.adding(right)
        case (.subtract, _): try left.subtracting(right)
        case (.multiply, _): try left.multiplied(by: right)
        case (.divide, _): try left.divided(by: right)
        case (.absolute, _): left.double < 0 ? try Number.integer(0).subtracting(left) : left
        case (.floor, .integer), (.ceiling, .integer), (.truncate, .integer): left
        case (.floor, _): .double(left.double.rounded(.down))
        case (.ceiling, _): .double(left.double.rounded(.up))
        case (.truncate, _): .double(left.double.rounded(.towardZero))
        case (.power, _): .double(pow(left.double, right.double))
        case (.squareRoot, _): .double(left.double.squareRoot())
        case (.logarithm, _): .double(log10(left.double))
        case (.naturalLogarithm, _): .double(log(left.double))
        case (.exponential, _): .double(exp(left.double))
        default: calculate(integers: left.truncated, right.truncated).map(Number.integer) ?? .double(.nan)
        }
    }

    private func calculate(integers left: Int64?, _ right: Int64?) -> Int64? {
        guard let left, let right else { return nil }
        return switch self {
        case .modulus where right != 0: left.remainderReportingOverflow(dividingBy: right).partialValue
        case .bitwiseAnd: left & right
        case .bitwiseOr: left | right
        case .bitwiseXor: left ^ right
        case .leftShift: left << right
        case .rightShift: left >> right
        case .complement: ~left
        case .randomBelow where left > 0: .random(in: 0..<left)
        default: nil
        }
    }

    /// Nil for an index or a key that the collection lacks.
    private static func member(of collection: Constant, at index: Constant) throws -> Constant {
        if let dictionary = collection.dictionary { return Constant(index.publicValue.flatMap(dictionary.member)) }
        let members = try collection.members(for: "An index")
        guard let offset = try Number(index, for: "An index").truncated, (0..<Int64(members.count)).contains(offset)
        else { return .null }
        return members[Int(offset)]
    }

    /// Nil for text that is not a number, or for `NSDate` neither a number nor a date.
    private static func cast(_ value: Constant, to type: Constant) throws -> Constant {
        let typeName = try type.string(for: "The type in CAST")
        func number() throws -> Number {
            guard case .string(let text) = value else { return try Number(value, for: "CAST to \(typeName)") }
            return Constant(numeral: text).flatMap { Number($0) } ?? .double(.nan)
        }
        switch (typeName, value) {
        case ("NSDate", .string(let text)) where Constant(numeral: text) == nil:
            return Number.double(DateSpelling(text)?.evidentSecondsSince2001 ?? .nan).date
        case ("NSDate", _): return try number().date
        case ("NSNumber", _): return try number().constant
        case ("NSDecimalNumber", _): return try number().adding(.decimal(0)).constant
        case ("NSString", .string): return value
        case ("NSString", .uuid), ("NSString", .url): return .string(ExpressionTree.constant(value).format)
        case ("NSString", _): return .string(ExpressionTree.constant(try number().constant).format)
        default:
            throw ErrorCode.featureUnsupported.error(
                "CAST converts to NSDate, NSNumber, NSDecimalNumber or NSString, not to \"\(typeName)\".")
        }
    }
}
