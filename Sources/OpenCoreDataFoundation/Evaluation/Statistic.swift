import Foundation

/// A function of many values. Nils are skipped. Of no values, `count:` and `sum:` are 0 and the others nil.
enum Statistic: String, CaseIterable {
    case count = "count:"
    case sum = "sum:"
    case average = "average:"
    case minimum = "min:"
    case maximum = "max:"
    case median = "median:"
    case mode = "mode:"
    case standardDeviation = "stddev:"

    func apply(to members: [Constant]) throws -> Constant {
        let values = members.filter { $0 != .null }
        guard let first = values.first else { return self == .count || self == .sum ? .integer(0) : .null }
        switch self {
        case .count: return .integer(Int64(values.count))
        case .minimum: return try values.min(by: Self.precedes) ?? .null
        case .maximum: return try values.max(by: Self.precedes) ?? .null
        case .sum:
            let (integers, fractions) = try partialSums(of: values)
            return try Number.narrowing(integers).adding(fractions).constant
        case .average:
            let (integers, fractions) = try partialSums(of: values)
            let mean = try fractions.adding(.double(Double(integers))).divided(by: .integer(Int64(values.count)))
            if case .date = first { return mean.date }
            return mean.constant
        case .median:
            let sorted = try values.sorted(by: Self.precedes)
            return try Statistic.average.apply(to: Array(sorted[(sorted.count - 1) / 2...sorted.count / 2]))
        case .mode:
            let counts = Dictionary(values.map { (Equivalence($0), 1) }, uniquingKeysWith: +)
            let highest = counts.values.max()
            return .array(values.distinct.filter { counts[Equivalence($0)] == highest })
        case .standardDeviation:
            let doubles = try values.map { try Number($0, for: rawValue).double }.sorted()
            let count = Double(doubles.count)
            let mean = doubles.reduce(0, +) / count
            return Number.double((doubles.map { ($0 - mean) * ($0 - mean) }.reduce(0, +) / count).squareRoot()).constant
        }
    }

    private static func precedes(_ left: Constant, _ right: Constant) throws -> Bool {
        try left.compare(right) == .orderedAscending
    }

    /// Integers are added apart and wide, so that overflow does not depend on the order of the terms.
    private func partialSums(of values: [Constant]) throws -> (integers: Int128, fractions: Number) {
        try values.reduce(into: (integers: 0, fractions: .integer(0))) { sums, value in
            switch try Number(value, for: rawValue) {
            case .integer(let integer): sums.integers += Int128(integer)
            case let number: sums.fractions = try sums.fractions.adding(number)
            }
        }
    }
}
