import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A reduction of many values to one. Nils are skipped. Of no values, `count` and `sum` are 0 and the others nil.
///
/// The raw values are the names of Apple's expression functions.
package enum Aggregate: String, CaseIterable, Sendable {
    case count = "count:"
    case sum = "sum:"
    case average = "average:"
    case minimum = "min:"
    case maximum = "max:"
    case median = "median:"
    case standardDeviation = "stddev:"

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

/// Computes an `Aggregate` value by value. Memory and SQLite share it, so that they agree.
package struct Accumulator {
    private let aggregate: Aggregate
    private var count: Int64 = 0
    /// Wide, so that whether a sum overflows does not depend on the order of its terms.
    private var integerSum: Int128 = 0
    private var fractionalSum: Value?
    private var extreme: Value = .null
    private var values: [Value] = []

    package init(_ aggregate: Aggregate) { self.aggregate = aggregate }

    package mutating func add(_ value: Value) throws {
        guard !value.isNull else { return }
        count += 1
        switch aggregate {
        case .count: break
        case .sum, .average:
            if case .integer(let integer) = value {
                integerSum += Int128(integer)
            } else {
                fractionalSum = try ScalarFunction.add.apply([fractionalSum ?? .integer(0), value])
            }
        case .minimum: if count == 1 || value.compare(extreme) == .orderedAscending { extreme = value }
        case .maximum: if count == 1 || value.compare(extreme) == .orderedDescending { extreme = value }
        case .median, .standardDeviation: values.append(value)
        }
    }

    /// - Throws: An error when a sum of integers does not fit 64 bits.
    package func result() throws -> Value {
        switch aggregate {
        case .count: return .integer(count)
        case .minimum, .maximum: return extreme
        case .sum:
            guard let integer = Int64(exactly: integerSum) else {
                throw ErrorCode.general.error("A sum does not fit a 64-bit integer.")
            }
            return try ScalarFunction.add.apply([.integer(integer), fractionalSum ?? .integer(0)])
        case .average:
            guard count > 0 else { return .null }
            let sum = try ScalarFunction.add.apply([.real(Double(integerSum)), fractionalSum ?? .integer(0)])
            return try ScalarFunction.divide.apply([sum, .integer(count)])
        case .median:
            guard count > 0 else { return .null }
            let sorted = values.sorted { $0.compare($1) == .orderedAscending }
            var middle = Accumulator(.average)
            for value in sorted[(sorted.count - 1) / 2...sorted.count / 2] { try middle.add(value) }
            return try middle.result()
        case .standardDeviation:
            let numbers = values.compactMap(\.double).sorted()
            guard !numbers.isEmpty else { return .null }
            let mean = numbers.reduce(0, +) / Double(numbers.count)
            return .real((numbers.reduce(0) { $0 + ($1 - mean) * ($1 - mean) } / Double(numbers.count)).squareRoot())
        }
    }
}
