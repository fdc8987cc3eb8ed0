import Foundation

/// A built-in function that is neither a `ScalarFunction` nor an `Aggregate`, so that no store computes it for each row.
///
/// The raw values are Apple's names. The result is nil when an argument is nil or the result is undefined.
enum Function: String, CaseIterable {
    case now = "now"
    case random = "random"
    case randomBelow = "randomn:"
    case noIndex = "noindex:"
    case distinct = "distinct:"
    case mode = "mode:"
    case index = "objectFrom:withIndex:"
    case cast = "castObject:toType:"

    /// Apple's name for a built-in function of any kind, which formats may write without the final colon.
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

    private static let names: [String] =
        allCases.map(\.rawValue) + ScalarFunction.allCases.map(\.rawValue) + Aggregate.allCases.map(\.rawValue)

    private static let fullNames: [String: String] = Dictionary(
        uniqueKeysWithValues: names.map {
            ($0.lowercased().trimmingCharacters(in: [":"]), $0)
        })

    func apply(to arguments: [Constant]) throws -> Constant {
        let (first, last) = (arguments.first ?? .null, arguments.last ?? .null)
        guard arguments.isEmpty || (first != .null && last != .null) else { return .null }
        switch self {
        case .now: return .date(Date())
        case .random: return .double(.random(in: 0..<1))
        case .randomBelow:
            guard let limit = try Number(first, for: rawValue).truncated, limit > 0 else { return .null }
            return .integer(.random(in: 0..<limit))
        case .noIndex: return first
        case .distinct: return .array(try first.members(for: rawValue).distinct)
        case .mode: return Self.mostFrequent(of: try first.valuesToReduce(for: rawValue).filter { $0 != .null })
        case .index: return try Self.member(of: first, at: last)
        case .cast: return try Self.cast(first, to: last)
        }
    }

    private static func mostFrequent(of values: [Constant]) -> Constant {
        let counts = Dictionary(values.map { (Equivalence($0), 1) }, uniquingKeysWith: +)
        guard let highest = counts.values.max() else { return .null }
        return .array(values.distinct.filter { counts[Equivalence($0)] == highest })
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
            return Constant(numeral: text).flatMap { Number($0) } ?? .undefined
        }
        switch (typeName, value) {
        case ("NSDate", .string(let text)) where Constant(numeral: text) == nil:
            return Number.double(DateSpelling(text)?.evidentSecondsSince2001 ?? .nan).date
        case ("NSDate", _): return try number().date
        case ("NSNumber", _): return try number().constant
        case ("NSDecimalNumber", _): return Number(try number().decimal).constant
        case ("NSString", .string): return value
        case ("NSString", .uuid), ("NSString", .url): return .string(ExpressionTree.constant(value).format)
        case ("NSString", _): return .string(ExpressionTree.constant(try number().constant).format)
        default:
            throw ErrorCode.featureUnsupported.error(
                "CAST converts to NSDate, NSNumber, NSDecimalNumber or NSString, not to \"\(typeName)\".")
        }
    }
}
