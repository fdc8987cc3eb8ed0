import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

/// A function gives the same result on a store's values as on the constants of `evaluate(with:)`.
struct FunctionAgreementTests {
    private let texts: [Constant] = [.null, .string(""), .string("Café 📚")]
    private let numbers: [Constant] =
        [.null, .integer(0), .integer(-1), .integer(7), .integer(.min), .integer(.max), .double(-2.5), .double(1e300)]
        + ["0.1", "-7.9", "9007199254740993.5", "3e-128", "-3e127"].map { Constant(Decimal(string: $0)) }

    private func stored(_ constant: Constant) -> Value? { Value.natural(constant)?.value }

    private func evaluated(_ name: String, _ arguments: [Constant]) -> Value? {
        (try? ExpressionTree.function(name, arguments.map(ExpressionTree.constant)).evaluate(with: nil)).flatMap(stored)
    }

    @Test(arguments: ScalarFunction.allCases) func scalarFunctionsAgree(function: ScalarFunction) {
        let samples = function.takesText ? texts : numbers
        let lists: [[Constant]] =
            function.argumentCount == 1
            ? samples.map { [$0] } : samples.flatMap { first in samples.map { [first, $0] } }
        for arguments in lists {
            let expected = try? function.apply(arguments.compactMap(stored))
            #expect(evaluated(function.rawValue, arguments) == expected, "\(arguments)")
        }
    }

    @Test(arguments: [
        ("1e-100", "1e-100", "0"), ("2e-64", "-3e-64", "-6e-128"), ("-25e-65", "-4e-65", "1e-128"),
        ("1234e-66", "-1e-64", "-12e-128"), ("15e-65", "1e-64", "2e-128"),
    ])
    func aTinyProductIsRoundedToWhatADecimalHolds(left: String, right: String, product: String) throws {
        let factors = try [left, right].map { try #require(Decimal(string: $0)) }
        let expected = Value.decimal(try #require(Decimal(string: product)))
        #expect(try ScalarFunction.multiply.apply(factors.map(Value.decimal)) == expected)
        #expect(evaluated(ScalarFunction.multiply.rawValue, factors.map(Constant.decimal)) == expected)
    }

    @Test(arguments: Aggregate.allCases) func aggregatesAgree(aggregate: Aggregate) throws {
        let lists: [[Constant]] = [[], [.null], [.integer(3), .null, .integer(1)], [.double(0.5), .double(2.5)]]
        for members in lists {
            var accumulator = Accumulator<Value>(aggregate)
            for value in members.compactMap(stored) { try accumulator.add(value) }
            let expected = try accumulator.result()
            #expect(evaluated(aggregate.rawValue, [.array(members)]) == expected, "\(members)")
        }
    }
}
