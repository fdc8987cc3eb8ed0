import Foundation
import Synchronization
import Testing

@testable import OpenCoreDataFoundation

/// A predicate keeps its compiled form, and must answer each time as a new one would.
struct CompiledPredicateTests {
    /// Equal by a number that can change.
    private final class Counter: NSObject {
        var number: Int
        let hasPoorHash: Bool

        init(_ number: Int, hasPoorHash: Bool = false) { (self.number, self.hasPoorHash) = (number, hasPoorHash) }

        override var hash: Int { hasPoorHash ? 0 : number }
        override func isEqual(_ object: Any?) -> Bool { (object as? Counter)?.number == number }
    }

    /// Its own stand-in, as an object ID is. It counts how often it is hashed.
    private final class Identifier: NSObject, PredicateIdentity {
        private(set) var hashCount: Int = 0

        var predicateIdentity: AnyHashable { self }

        override var hash: Int {
            hashCount += 1
            return super.hash
        }
    }

    @Test(arguments: ["SELF IN %@", "SELF != nil AND SELF IN %@", "SUBQUERY({SELF}, $x, $x IN %@).@count > 0"])
    func aListIsHashedOnce(format: String) {
        let members = (0..<10).map { _ in Identifier() }
        let predicate = NSPredicate(format: format, members)
        var (changes, counts) = (0, [Int]())
        // The list is rightly hashed again when another test has saved an object meanwhile.
        repeat {
            changes = PredicateIdentityChanges.count
            #expect(predicate.evaluate(with: members[0]))
            counts = members.dropFirst().map(\.hashCount)
            #expect(predicate.evaluate(with: members[0]) && !predicate.evaluate(with: Identifier()))
        } while changes != PredicateIdentityChanges.count
        #expect(members.dropFirst().map(\.hashCount) == counts)
    }

    @Test func numbersTextsAndNilAreFoundAsByEquality() {
        let list: [Any?] = [1, 2.5, Decimal(7), Int64(1 << 53 + 1), "Café", nil]
        let predicate = NSPredicate(format: "SELF IN[cd] %@", argumentArray: [list])
        let members: [Any?] = [true, 1.0, Decimal(string: "2.5"), 7, Int64(1 << 53 + 1), "CAFE", nil]
        let others: [Any?] = [2, Double(1 << 53), "1", "Caf"]
        #expect(members.allSatisfy(predicate.evaluate) && !others.contains(where: predicate.evaluate))
    }

    @Test(arguments: [false, true]) func aMemberIsFoundAfterItChanges(hasPoorHash: Bool) {
        func counter(_ number: Int) -> Counter { Counter(number, hasPoorHash: hasPoorHash) }
        let members = [counter(1), counter(1)]
        for predicate in [
            NSPredicate(format: "SELF IN %@", members), NSPredicate(format: "SELF IN {%@, %@}", members[0], members[1]),
        ] {
            members[1].number = 1
            #expect(!predicate.evaluate(with: counter(2)))
            members[1].number = 2
            #expect(predicate.evaluate(with: counter(2)) && predicate.evaluate(with: counter(1)))
        }
    }

    @Test func aMutableArrayIsCopiedAndAMutableDictionaryIsNot() {
        let (array, dictionary) = (NSMutableArray(array: [1]), NSMutableDictionary(dictionary: ["a": 1]))
        let predicates = [NSPredicate(format: "SELF IN %@", array), NSPredicate(format: "SELF IN %@", dictionary)]
        #expect(predicates.map { $0.evaluate(with: 2) } == [false, false])
        array.add(2)
        dictionary["b"] = 2
        #expect(predicates.map { $0.evaluate(with: 2) } == [false, true])
    }

    @Test func variablesAreReadAtEachEvaluation() {
        let predicate = NSPredicate(format: "SELF IN $list")
        #expect([1, 2].map { predicate.evaluate(with: 1, substitutionVariables: ["list": [$0]]) } == [true, false])
    }

    @Test func threadsShareOnePredicate() {
        nonisolated(unsafe) let predicate = NSPredicate(format: "SELF IN %@", (0..<1000).map { 2 * $0 })
        let found = Atomic(0)
        DispatchQueue.concurrentPerform(iterations: 2000) { number in
            if predicate.evaluate(with: number) { found.add(1, ordering: .relaxed) }
        }
        let total = found.load(ordering: .relaxed)
        #expect(total == 1000)
    }
}
