import Foundation
import OpenCoreDataFoundation

/// The default and the limits of an `<attribute>`.
///
/// Xcode keeps whatever was typed into those fields, also after the attribute's type has changed, so text that means
/// nothing for the type is passed over.
struct AttributeLiterals {
    let element: XMLTree
    let type: AttributeType

    var defaultValue: Constant {
        switch type {
        case .string: return element.attributes["defaultValueString"].map(Constant.string) ?? .null
        case .date: return seconds("default").map { .date(Date(timeIntervalSinceReferenceDate: $0)) } ?? .null
        case .boolean:
            let word = text("default")?.lowercased() ?? ""
            let flag = ["yes": true, "true": true, "no": false, "false": false][word] ?? Double(word).map { $0 != 0 }
            return flag.map(Constant.boolean) ?? .null
        case .integer16, .integer32, .integer64:
            guard case .double(let fraction) = number("default") else { return number("default") ?? .null }
            return Int64(exactly: fraction.rounded(.towardZero)).map(Constant.integer) ?? .null
        case .decimal, .double, .float: return number("default") ?? .null
        // Apple's compiler drops the defaults of these.
        case .undefined, .binary, .uuid, .uri, .transformable, .objectID, .composite: return .null
        }
    }

    var validationRules: [ValidationRule] {
        switch type {
        case .string:
            let pattern = element["regularExpressionString"].map(Constant.string)
            return limits(of: .path("length"), number, .stringTooShort, .stringTooLong)
                + rule(.evaluatedObject, .matches, pattern, .stringPatternMatching)
        case .date:
            let subject = ExpressionTree.path("timeIntervalSinceReferenceDate")
            return limits(of: subject, { seconds($0).map(Constant.double) }, .dateTooSoon, .dateTooLate)
        case .integer16, .integer32, .integer64, .decimal, .double, .float:
            return limits(of: .evaluatedObject, number, .numberTooSmall, .numberTooLarge)
        case .undefined, .boolean, .binary, .uuid, .uri, .transformable, .objectID, .composite: return []
        }
    }

    private func limits(
        of subject: ExpressionTree, _ limit: (_ field: String) -> Constant?, _ tooLow: ErrorCode, _ tooHigh: ErrorCode
    ) -> [ValidationRule] {
        rule(subject, .greaterOrEqual, limit("min"), tooLow) + rule(subject, .lessOrEqual, limit("max"), tooHigh)
    }

    private func rule(_ subject: ExpressionTree, _ test: Comparison.Operator, _ operand: Constant?, _ code: ErrorCode)
        -> [ValidationRule]
    {
        guard let operand else { return [] }
        let comparison = Comparison(subject, test, .constant(operand))
        return [ValidationRule(predicate: .comparison(comparison), warning: .integer(Int64(code.rawValue)))]
    }

    /// - Parameter field: `default`, `min` or `max`.
    private func text(_ field: String) -> String? {
        element["\(field)ValueString"]?.trimmingCharacters(in: .whitespacesAndNewlines)
    }

    private func number(_ field: String) -> Constant? {
        guard var text = text(field) else { return nil }
        if text.contains(",") {
            // As typed in the author's locale: a comma groups thousands, or else is the decimal mark.
            let isGrouped = text.wholeMatch(of: /[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?/) != nil
            text = text.replacingOccurrences(of: ",", with: isGrouped ? "" : ".")
        }
        guard let double = Double(text), double.isFinite else { return nil }
        switch type {
        case .decimal: return Decimal(string: text).map(Constant.decimal)
        case .double, .float: return .double(double)
        default: return (Int64(text) ?? Int64(exactly: double)).map(Constant.integer) ?? .double(double)
        }
    }

    /// Seconds since 2001, rounded down to a minute as Apple's compiler does.
    private func seconds(_ field: String) -> Double? {
        let seconds = element["\(field)DateTimeInterval"].flatMap(Double.init) ?? text(field).flatMap(Self.seconds(in:))
        return seconds.flatMap { $0.isFinite ? ($0 / 60).rounded(.down) * 60 : nil }
    }

    /// Older files spell a date out. One without a time zone is taken as UTC, so that it means the same everywhere.
    private static func seconds(in text: String) -> Double? {
        if let seconds = Double(text) { return seconds }
        let formatter = DateFormatter()
        formatter.locale = Locale(identifier: "en_US_POSIX")
        formatter.timeZone = .gmt
        for day in text.contains("/") ? ["M/d/yy", "y/M/d"] : ["y-M-d", "MMM d, y"] {
            for time in [" H:m:s Z", " H:m:s", " H:m Z", " H:m", " h:m a", "'T'H:m:sZ", ""] {
                formatter.dateFormat = day + time
                if let date = formatter.date(from: text) { return date.timeIntervalSinceReferenceDate }
            }
        }
        return nil
    }
}
