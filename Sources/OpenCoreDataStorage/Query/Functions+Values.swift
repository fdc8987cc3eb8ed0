import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension ScalarFunction {
    package func resultType(of types: [AttributeType]) -> AttributeType {
        switch self {
        case .add where types.count(where: { $0 == .date }) == 1: .date
        case .subtract where types.first == .date && types.last != .date: .date
        case .add, .subtract, .multiply, .divide, .absolute: .arithmetic(of: types)
        case .floor, .ceiling, .truncate: types.allSatisfy(\.isInteger) ? .integer64 : .double
        case .power, .squareRoot, .logarithm, .naturalLogarithm, .exponential: .double
        case .modulus, .bitwiseAnd, .bitwiseOr, .bitwiseXor, .leftShift, .rightShift, .complement, .length: .integer64
        case .uppercase, .lowercase, .canonical: .string
        }
    }

    /// Applies the function to stored values. Nil when an argument is nil or of the wrong kind, or the result is undefined.
    ///
    /// - Throws: An error when integer arithmetic overflows.
    package func apply(_ arguments: [Value]) throws -> Value {
        guard let first = arguments.first, let last = arguments.last, !first.isNull, !last.isNull else { return .null }
        guard takesText else { return Value(number: try calculate(first.number, last.number)) }
        return switch (self, first) {
        case (.length, .bytes(let data)): .integer(Int64(data.count))
        case (.length, .text(let text)): .integer(Self.length(of: text))
        case (_, .text(let text)): .text(transform(text))
        default: .null
        }
    }
}

extension Aggregate {
    package func resultType(of type: AttributeType) -> AttributeType {
        switch self {
        case .count: .integer64
        case .sum: .arithmetic(of: [type])
        case .average, .median: type == .decimal || type == .date ? type : .double
        case .minimum, .maximum: type
        case .standardDeviation: .double
        }
    }
}
