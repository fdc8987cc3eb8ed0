import Foundation
import Testing

struct PredicateTests {
    private final class IsEven: NSPredicate {
        override func evaluate(with object: Any?) -> Bool { (object as? Int)?.isMultiple(of: 2) == true }
    }

    @Test func formatsGiveTheFittingSubclass() throws {
        let compound = try #require(NSPredicate(format: "ANY a.b <[c] 1 OR c = 2") as? NSCompoundPredicate)
        #expect(compound.compoundPredicateType == .or)
        let comparison = try #require(compound.subpredicates.first as? NSComparisonPredicate)
        #expect(comparison.leftExpression.keyPath == "a.b")
        #expect(comparison.rightExpression.constantValue as? Int == 1)
        #expect(comparison.predicateOperatorType == .lessThan)
        #expect(comparison.comparisonPredicateModifier == .any)
        #expect(comparison.options == .caseInsensitive)
        #expect(NSCompoundPredicate(format: "a = 1").predicateFormat == "a == 1")
    }

    @Test func builtPredicatesEqualParsedOnes() {
        let comparison = NSComparisonPredicate(
            leftExpression: NSExpression(forKeyPath: "a"), rightExpression: NSExpression(forConstantValue: [1, 2]),
            modifier: .direct, type: .in)
        let built = NSCompoundPredicate(andPredicateWithSubpredicates: [
            NSCompoundPredicate(notPredicateWithSubpredicate: comparison), NSPredicate(value: true),
        ])
        #expect(built == NSPredicate(format: "not a in {1, 2} and truepredicate"))
        #expect(built != NSPredicate(format: "not a in {1, 3} and truepredicate"))
        #expect(built.copy() as? NSPredicate == built)
        #expect(NSPredicate(format: "a = %@", Record([:])) != NSPredicate(format: "a = %@", Record([:])))
        #expect(NSCompoundPredicate(andPredicateWithSubpredicates: []).evaluate(with: nil))
        #expect(!NSCompoundPredicate(orPredicateWithSubpredicates: []).evaluate(with: nil))
    }

    @Test func argumentsMayBeCastAsOnApplePlatforms() {
        let (date, uuid) = (Date(timeIntervalSinceReferenceDate: 1.5), UUID())
        let arguments: [any CVarArg] = [
            date as NSDate, uuid as CVarArg, [1] as CVarArg, NSNumber(value: 2), "s" as NSString,
        ]
        let predicate = NSPredicate(format: "a IN {%@, %@, %@, %@, %@}", argumentArray: arguments)
        #expect(predicate.predicateFormat == #"a IN {CAST(1.500000, "NSDate"), \#(uuid), {1}, 2, "s"}"#)
        #expect(String(format: "%@ %@ %@ %@", uuid, NSNumber(value: 2), "s" as NSString, [1]) == "\(uuid) 2 s [1]")
    }

    @Test func blocksAndSubclassesAreAsked() {
        let block = NSPredicate { object, variables in object as? Int ?? 0 > variables?["low"] as? Int ?? 0 }
        let both = NSCompoundPredicate(andPredicateWithSubpredicates: [block, IsEven()])
        #expect((0...4).filter(both.evaluate) == [2, 4])
        #expect((0...4).filter(both.withSubstitutionVariables(["low": 2]).evaluate) == [4])
        #expect(!block.evaluate(with: 1, substitutionVariables: ["low": 2]))
        #expect(both.subpredicates.first as? NSPredicate === block)
        #expect(block.tree == .opaque(Opaque(block)) && block != IsEven())
        #expect(failure { try NSPredicate().tree.evaluate(with: nil) }.contains("no condition"))
    }

    @Test func substitutesVariables() {
        let predicate = NSPredicate(format: "a == $a OR a == $b").withSubstitutionVariables(["a": NSNull()])
        #expect(predicate.predicateFormat == "a == nil OR a == $b")
        #expect(predicate.evaluate(with: ["a": 1], substitutionVariables: ["b": 1]))
    }

    @Test func predicatesBuiltUpInALoopStayShallow() async {
        let isFound = await onSmallStack {
            (1...3_000).reduce(NSPredicate(value: false)) { predicate, number in
                NSCompoundPredicate(orPredicateWithSubpredicates: [
                    predicate, NSPredicate(format: "SELF == %d", number),
                ])
            }.evaluate(with: 3_000)
        }
        #expect(isFound)
    }

    @Test func knownSelectorsCompare() {
        let predicate = NSComparisonPredicate(
            leftExpression: .expressionForEvaluatedObject(), rightExpression: NSExpression(forConstantValue: "a"),
            customSelector: Selector("hasPrefix:"))
        #expect(["ab", "ba"].filter(predicate.evaluate) == ["ab"])
        #expect(predicate.predicateOperatorType == .customSelector)
    }

    @Test func expressionsExposeTheirParts() {
        let (list, one) = (NSExpression(forKeyPath: "list"), NSExpression(forConstantValue: 1))
        let sum = NSExpression(forFunction: "sum:", arguments: [list])
        #expect(sum == NSExpression(format: "sum(list)") && sum.function == "sum:" && sum.arguments == [list])
        let condition = NSPredicate(format: "$x > 1")
        let subquery = NSExpression(forSubquery: list, usingIteratorVariable: "x", predicate: condition)
        #expect(
            subquery.variable == "x" && subquery.predicate == condition && subquery.collection as? NSExpression == list)
        #expect(subquery.expressionValue(with: ["list": [1, 2]], context: nil) as? [Int] == [2])
        let choice = NSExpression(forConditional: condition, trueExpression: one, falseExpression: sum)
        #expect(choice.true == one && choice.false == sum && choice.expressionType == .conditional)
        #expect(choice.expressionValue(with: ["list": [1, 2]], context: ["x": 0]) as? Int == 3)
        let union = NSExpression(forUnionSet: list, with: NSExpression(forAggregate: [one]))
        #expect(union.description == "list UNION {1}" && union.left == list && union.right.expressionType == .aggregate)
        let key = NSExpression(
            forFunction: NSExpression(forVariable: "x"), selectorName: "valueForKey:", arguments: [list])
        #expect(key.description == "$x.list" && key.operand.variable == "x")
    }

    @Test func aPositionIsAConstantWithAValue() {
        let position = NSExpression(format: "list[LAST]").arguments?.last
        #expect(position?.expressionType == .constantValue && position?.constantValue as? String == "LAST")
    }

    @Test func blockExpressionsReceiveValuesAndTheContext() {
        let doubled = NSExpression(
            block: { _, arguments, context in
                context?["seen"] = true
                return 2 * (arguments.first?.constantValue as? Int ?? 0)
            }, arguments: [NSExpression(format: "SELF + 1")])
        let context = NSMutableDictionary()
        #expect(doubled.expressionValue(with: 2, context: context) as? Int == 6)
        #expect(context["seen"] as? Bool == true && doubled.expressionType == .block)
        #expect(NSPredicate(format: "%@ == 6", doubled).evaluate(with: 2))
    }

    @Test func filtersCollections() {
        let (numbers, predicate) = ([3, 1, 2], NSPredicate(format: "SELF > 1"))
        let (array, set, ordered) = (
            NSMutableArray(array: numbers), NSMutableSet(array: numbers), NSMutableOrderedSet(array: numbers)
        )
        #expect(array.filtered(using: predicate) as? [Int] == [3, 2])
        #expect(set.filtered(using: predicate) as? Set<Int> == [3, 2])
        #expect(ordered.filtered(using: predicate).array as? [Int] == [3, 2])
        array.filter(using: predicate)
        set.filter(using: predicate)
        ordered.filter(using: predicate)
        #expect(Array(array) as? [Int] == [3, 2] && set == NSSet(array: [2, 3]) && ordered.array as? [Int] == [3, 2])
    }

    @Test func aMalformedProgramFormatTraps() async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            _ = NSPredicate(format: "a ==")
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("character 5"))
    }
}
