/// A value that an `Accumulator` can reduce: a `Constant` of `evaluate(with:)`, or a store's `Value`.
@usableFromInline package protocol Aggregable {
    /// Nil for NaN, which stands for an undefined result.
    init(number: Number)

    var isNull: Bool { get }
    /// NaN when the value is not a number.
    var number: Number { get }

    /// The order that `minimum` and `maximum` go by.
    func precedes(_ other: Self) throws -> Bool
}

/// The running state of one `Aggregate`. Fetches in memory, SQLite and `evaluate(with:)` all compute it here.
///
/// Only `median` and `standardDeviation` keep the values. Adding is inlinable because it runs for each row, and
/// generic code is otherwise not specialized for another module's type.
@usableFromInline package struct Accumulator<Element: Aggregable> {
    @usableFromInline let aggregate: Aggregate
    @usableFromInline var count: Int64 = 0
    @usableFromInline var extreme: Element?
    @usableFromInline var sum: Sum = Sum()
    @usableFromInline var numbers: [Number] = []

    package init(_ aggregate: Aggregate) { self.aggregate = aggregate }

    @inlinable package mutating func add(_ value: Element) throws {
        guard !value.isNull else { return }
        count += 1
        switch aggregate {
        case .count: break
        case .sum, .average: try sum.add(value.number)
        case .minimum: if try extreme.map(value.precedes) ?? true { extreme = value }
        case .maximum: if try extreme?.precedes(value) ?? true { extreme = value }
        case .median, .standardDeviation: numbers.append(value.number)
        }
    }

    /// - Throws: An error when a sum of integers does not fit 64 bits.
    package func result() throws -> Element {
        switch aggregate {
        case .count: Element(number: .integer(count))
        case .minimum, .maximum: extreme ?? Element(number: .undefined)
        case .sum: Element(number: try sum.total())
        case .average: Element(number: try sum.mean(count: count))
        case .median: Element(number: try numbers.median())
        case .standardDeviation: Element(number: numbers.standardDeviation)
        }
    }
}

/// A running sum. It adds integers apart and in 128 bits, so that overflow does not depend on the order of the terms.
@usableFromInline struct Sum {
    private var integers: Int128 = 0
    private var fractions: Number = .integer(0)

    @usableFromInline mutating func add(_ number: Number) throws {
        if case .integer(let integer) = number {
            integers += Int128(integer)
        } else {
            fractions = try ScalarFunction.add.calculate(fractions, number)
        }
    }

    func total() throws -> Number {
        guard let integer = Int64(exactly: integers) else {
            throw ErrorCode.general.error("A sum does not fit a 64-bit integer.")
        }
        return try ScalarFunction.add.calculate(.integer(integer), fractions)
    }

    func mean(count: Int64) throws -> Number {
        let total = try ScalarFunction.add.calculate(.double(Double(integers)), fractions)
        return try ScalarFunction.divide.calculate(total, .integer(count))
    }
}

extension [Number] {
    fileprivate func median() throws -> Number {
        guard !isEmpty else { return .undefined }
        let middle = sorted { $0.compare($1) == .orderedAscending }[(count - 1) / 2...count / 2]
        return try middle.reduce(into: Sum()) { try $0.add($1) }.mean(count: Int64(middle.count))
    }

    /// Of the population. The terms are sorted so that rounding does not depend on the order of the rows.
    fileprivate var standardDeviation: Number {
        let doubles = map(\.double).sorted()
        let mean = doubles.reduce(0, +) / Double(count)
        return .double((doubles.reduce(0) { $0 + ($1 - mean) * ($1 - mean) } / Double(count)).squareRoot())
    }
}
