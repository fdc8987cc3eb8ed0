import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

/// Stores and `evaluate(with:)` each have their own functions, which must go by one name and give one result.
struct FunctionAgreementTests {
    private let texts: [Constant] = [.null, .string(""), .string("Café 📚")]
    private let numbers: [Constant] =
        [.null, .integer(0), .integer(-1), .integer(7), .integer(.min), .integer(.max), .double(-2.5), .double(1e300)]
        + ["0.1", "-7.9", "9007199254740993.5"].map { Constant(Decimal(string: $0)) }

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

    @Test(arguments: Aggregate.allCases) func aggregatesAgree(aggregate: Aggregate) throws {
        let lists: [[Constant]] = [[], [.null], [.integer(3), .null, .integer(1)], [.double(0.5), .double(2.5)]]
        for members in lists {
            var accumulator = Accumulator(aggregate)
            for value in members.compactMap(stored) { try accumulator.add(value) }
            let expected = try accumulator.result()
            #expect(evaluated(aggregate.rawValue, [.array(members)]) == expected, "\(members)")
        }
    }
}
