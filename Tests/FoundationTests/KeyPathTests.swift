import Foundation
import OpenCoreDataFoundation
import Testing

struct KeyPathTests {
    private class Animal {
        let legs: Int16 = 4
    }

    private final class Dog: Animal {
        let owner: Person? = Person(name: "Ann", age: nil)
    }

    private struct Person {
        let name: String
        let age: Int?
    }

    @Test func readsStoredProperties() throws {
        #expect(try KeyPathReader.value(forKeyPath: "legs", of: Dog()) as? Int == 4)
        #expect(try KeyPathReader.value(forKeyPath: "owner.name.length", of: Dog()) as? Int == 3)
        #expect(try KeyPathReader.value(forKeyPath: "owner.age", of: Dog()) == nil)
        #expect(failure { try KeyPathReader.value(forKeyPath: "ownr", of: Dog()) }.contains("\"owner\""))
    }

    @Test func passesOnWhatAnObjectReturns() throws {
        let ordered = NSOrderedSet(array: [1])
        let record = Record(["next": Record(["ordered": ordered, "next": nil])])
        #expect(try KeyPathReader.value(forKeyPath: "next.ordered", of: record) as? NSOrderedSet === ordered)
        #expect(try KeyPathReader.value(forKeyPath: "next.next.ordered.@count", of: record) == nil)
    }

    @Test func anObjectAnswersAsItsOwnClassWhateverItIsDeclaredAs() {
        final class Fan: NSObject {
            var speed: Int = 0
        }
        _ObjectiveC.describe(Fan.self) { $0.property("speed", \Fan.speed) }
        let fan: NSObject = Fan()
        fan.setValue(2, forKey: "speed")
        #expect(fan.value(forKey: "speed") as? Int == 2)
        let found: AnyClass = type(of: fan).classForCoder()
        #expect(ObjectIdentifier(found) == ObjectIdentifier(Fan.self))
    }

    @Test func collectionsSetKeysOnManagedAndAdaptedObjects() {
        final class Lamp: NSObject {
            var level: Int = 0
        }
        _ObjectiveC.describe(Lamp.self) { $0.property("level", \Lamp.level) }
        let (lamp, record) = (Lamp(), Record([:]))
        NSArray(array: [lamp, record]).setValue(3, forKey: "level")
        #expect(lamp.level == 3 && record.value(forKey: "level") as? Int == 3)
    }

    @Test func collectionsMapKeysAndApplyOperators() {
        let rows: [Any] = [["n": 1, "l": [1, 2]], ["n": 1, "l": [2]], ["l": [Int]()]] as [[String: Any]]
        let array = NSArray(array: rows)
        #expect(array.value(forKey: "n") as? NSArray == NSArray(array: [1, 1, NSNull()]))
        #expect(array.value(forKeyPath: "@count") as? Int == 3)
        #expect(array.value(forKeyPath: "@unionOfObjects.n") as? [Int] == [1, 1])
        #expect(array.value(forKeyPath: "@distinctUnionOfArrays.l") as? [Int] == [1, 2])
        #expect(array.value(forKeyPath: "@max.l.@count") as? Int == 2)
        let records = [Record(["n": 2]), Record(["n": 2]), Record(["n": nil])]
        #expect(NSSet(array: records).value(forKey: "n") as? Set<Int> == [2])
        #expect(NSSet(array: records).value(forKeyPath: "@sum.n") as? Int == 4)
        #expect(NSOrderedSet(array: records).value(forKey: "n") as? NSOrderedSet == NSOrderedSet(array: [2]))
        NSSet(array: records).setValue(3, forKey: "n")
        #expect(NSOrderedSet(array: records).value(forKeyPath: "@sum.n") as? Int == 9)
        #expect(NSDictionary(dictionary: ["a": ["b": 5]]).value(forKeyPath: "a.b") as? Int == 5)
    }
}
