import Foundation

/// What the operators mean, written without the library's own code. A nil truth value is SQL's unknown.
struct ReferenceSemantics {
    static let relations: [String] = ["==", "!=", "<", "<=", ">", ">="]

    let isThreeValued: Bool

    var unknown: Bool? { isThreeValued ? nil : false }

    static func and(_ truths: [Bool?]) -> Bool? { truths.contains(false) ? false : truths.contains(nil) ? nil : true }

    static func or(_ truths: [Bool?]) -> Bool? { truths.contains(true) ? true : truths.contains(nil) ? nil : false }

    func compare(_ left: ReferenceValue, _ relation: String, _ right: ReferenceValue, _ options: String = "") -> Bool? {
        guard left != .null, right != .null else {
            return isThreeValued ? nil : relation == "==" ? left == right : relation == "!=" && left != right
        }
        let (left, right) = (Self.fold(left, options), Self.fold(right, options))
        if left.precedes(right) { return ["<", "<=", "!="].contains(relation) }
        return right.precedes(left) ? [">", ">=", "!="].contains(relation) : ["==", "<=", ">="].contains(relation)
    }

    func match(_ text: ReferenceValue, _ operation: String, _ pattern: ReferenceValue, _ options: String) -> Bool? {
        guard case .text(let text) = Self.fold(text, options), case .text(let pattern) = Self.fold(pattern, options)
        else { return unknown }
        switch operation {
        case "BEGINSWITH": return !pattern.isEmpty && text.hasPrefix(pattern)
        case "ENDSWITH": return !pattern.isEmpty && text.hasSuffix(pattern)
        case "CONTAINS": return !pattern.isEmpty && text.contains(pattern)
        case "LIKE": return Self.isLike(text[...], pattern[...])
        default: return (try? Regex(pattern).wholeMatch(in: text)) != nil
        }
    }

    static func calculate(_ left: ReferenceValue, _ operation: String, _ right: ReferenceValue) -> ReferenceValue {
        guard let x = left.number, let y = right.number, operation != "/" || y != 0 else { return .null }
        let result = operation == "+" ? x + y : operation == "-" ? x - y : operation == "*" ? x * y : x / y
        if case .integer = left, case .integer = right { return .integer(Int(result)) }
        return .real(result)
    }

    static func reduce(_ values: [ReferenceValue], by operation: String, zero: ReferenceValue) -> ReferenceValue {
        let values = values.filter { $0 != .null }
        switch operation {
        case "min": return values.min { $0.precedes($1) } ?? .null
        case "max": return values.max { $0.precedes($1) } ?? .null
        case "sum": return values.reduce(zero) { calculate($0, "+", $1) }
        default: return calculate(reduce(values, by: "sum", zero: zero), "/", .real(Double(values.count)))
        }
    }

    static func precedes(_ left: ReferenceValue, _ right: ReferenceValue, selector: String) -> Bool {
        guard case .text(let first) = left, case .text(let second) = right else { return left.precedes(right) }
        return switch selector {
        case "caseInsensitiveCompare:": fold(left, "c").precedes(fold(right, "c"))
        case "localizedCompare:": first.localizedCompare(second) == .orderedAscending
        case "localizedCaseInsensitiveCompare:": first.localizedCaseInsensitiveCompare(second) == .orderedAscending
        case "localizedStandardCompare:": first.localizedStandardCompare(second) == .orderedAscending
        default: left.precedes(right)
        }
    }

    private static func fold(_ value: ReferenceValue, _ options: String) -> ReferenceValue {
        guard !options.isEmpty, case .text(var text) = value else { return value }
        if options.contains("d") { text = String(text.map { ["á": "a", "Á": "A", "é": "e", "É": "E"][$0] ?? $0 }) }
        return .text(options.contains("c") ? text.lowercased() : text)
    }

    private static func isLike(_ text: Substring, _ pattern: Substring) -> Bool {
        guard let first = pattern.first else { return text.isEmpty }
        if first == "*" { return (0...text.count).contains { isLike(text.dropFirst($0), pattern.dropFirst()) } }
        return !text.isEmpty && (first == "?" || first == text.first) && isLike(text.dropFirst(), pattern.dropFirst())
    }
}
