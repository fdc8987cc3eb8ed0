import Foundation
import Testing

struct RangeTests {
    private static let numbers: [Double] = [-3, 1, 2, 3, 4.5, 5, 9e15]

    /// The same test, built in each way that a program can build it.
    private func predicates(for range: Any) -> [NSPredicate] {
        let (subject, constant) = (NSExpression.expressionForEvaluatedObject(), NSExpression(forConstantValue: range))
        return [
            NSPredicate(format: "SELF IN %@", argumentArray: [range]),
            NSPredicate(format: "SELF IN (%@)", argumentArray: [constant]),
            NSPredicate(format: "SELF BETWEEN %@", argumentArray: [range]),
            NSPredicate(format: "%@ CONTAINS SELF", argumentArray: [range]),
            NSPredicate(format: "SELF IN $range").withSubstitutionVariables(["range": range]),
            NSComparisonPredicate(leftExpression: subject, rightExpression: constant, modifier: .direct, type: .in),
        ]
    }

    @Test func everyKindOfRangeHasAllItsValues() {
        let ranges: [(Any, [Double])] = [
            (2..<5, [2, 3, 4.5]), (2...5, [2, 3, 4.5, 5]), (3..<3, []), (2.5..<5.0, [3, 4.5]), (5..., [5, 9e15]),
            (..<2, [-3, 1]), (...2, [-3, 1, 2]), (Int.min..<Int.max, Self.numbers),
            (UInt64(5)...UInt64.max, [5, 9e15]),
            (Decimal(2)..<Decimal(3), [2]), (NSRange(location: 1, length: 2), [1, 2]),
        ]
        for (range, inside) in ranges {
            for predicate in predicates(for: range) {
                #expect(Self.numbers.filter(predicate.evaluate) == inside, "\(predicate)")
            }
        }
    }

    @Test func textAndDatesHaveRangesToo() {
        let dates = [0, 1, 2].map(Date.init(timeIntervalSinceReferenceDate:))
        for predicate in predicates(for: "b"..<"d") {
            #expect(["a", "b", "cz", "d"].filter(predicate.evaluate) == ["b", "cz"])
        }
        for predicate in predicates(for: dates[0]..<dates[2])
            + predicates(for: DateInterval(start: dates[0], duration: 1))
        {
            #expect(dates.filter(predicate.evaluate) == [dates[0], dates[1]])
        }
    }

    @Test func aRangeMayComeFromAVariableOrAKey() {
        #expect(NSPredicate(format: "SELF IN $r").evaluate(with: 3, substitutionVariables: ["r": 1...5]))
        #expect(NSPredicate(format: "3 IN span").evaluate(with: Record(["span": 1..<5])))
        #expect(!NSPredicate(format: "size IN %@", 1...5).evaluate(with: Record(["size": nil])))
    }

    @Test(arguments: ["ANY", "ALL", "NONE"]) func theFormatMeansTheSame(quantifier: String) {
        for range in [2..<5, 2...5, 2..., ..<5] as [Any] {
            let predicate = NSPredicate(format: "NOT \(quantifier) SELF IN %@", argumentArray: [range])
            let parsed = NSPredicate(format: predicate.predicateFormat)
            #expect(parsed == predicate)
            for list in [[], [1, 5], [1, 3], [2, 4.5], [5]] as [[Double]] {
                #expect(parsed.evaluate(with: list) == predicate.evaluate(with: list), "\(parsed) on \(list)")
            }
        }
    }

    @Test(arguments: ["ANY %@ == 3", "count:(%@) == 2", "3 IN %@ UNION {9}"])
    func aRangeIsNeverTakenForItsEnds(format: String) {
        let message = failure { try PredicateTree(parsing: format, arguments: [1...5]).evaluate(with: nil) }
        #expect(message.contains("Array(range)"))
    }
}
