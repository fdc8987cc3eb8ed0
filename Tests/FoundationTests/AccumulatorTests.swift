import Foundation
import Testing

struct AccumulatorTests {
    private func reduce(_ aggregate: Aggregate, _ values: [Constant]) throws -> Constant {
        var accumulator = Accumulator<Constant>(aggregate)
        for value in values { try accumulator.add(value) }
        return try accumulator.result()
    }

    @Test(arguments: Aggregate.allCases) func ofNoValuesCountAndSumAreZeroAndTheRestNil(aggregate: Aggregate) throws {
        #expect(try reduce(aggregate, [.null]) == (aggregate == .count || aggregate == .sum ? .integer(0) : .null))
    }

    @Test(arguments: [
        (Aggregate.count, Constant.integer(4)), (.sum, .integer(20)), (.average, .double(5)), (.minimum, .integer(2)),
        (.maximum, .integer(8)), (.median, .double(5)), (.standardDeviation, .double(3)),
    ])
    func nilsAreSkipped(aggregate: Aggregate, expected: Constant) throws {
        #expect(try reduce(aggregate, [8, nil, 2, 2, 8].map { Constant($0) }) == expected)
    }

    @Test func onlyTheWholeSumHasToFit() throws {
        #expect(try reduce(.sum, [.integer(.max), .integer(1), .integer(-1)]) == .integer(.max))
        #expect(failure { try reduce(.sum, [.integer(.max), .integer(1)]) }.contains("64-bit"))
    }

    @Test func aDecimalTermMakesTheSumExact() throws {
        #expect(try reduce(.sum, [.decimal(1 / 10), .double(0.2), .integer(1)]) == .decimal(13 / 10))
    }

    @Test func anUndefinedResultIsNil() throws {
        #expect(try reduce(.sum, [.double(.infinity), .double(-.infinity), .integer(1)]) == .null)
        #expect(try reduce(.standardDeviation, [.double(.infinity)]) == .null)
    }

    @Test(arguments: ["average:", "median:"]) func theMiddleOfDatesIsADate(name: String) throws {
        let dates = [0, 10, 20].map { Constant(Date(timeIntervalSinceReferenceDate: $0)) }
        #expect(try ExpressionTree.function(name, [.constant(.array(dates))]).evaluate(with: nil) == dates[1])
    }
}
