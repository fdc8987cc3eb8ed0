import OpenCoreDataTestSupport
import Testing

@testable import CoreData

/// The structures behind ordered relationships are held to a plain array.
@Suite struct OrderingTests {
    private let objects: [NSManagedObject] = (0..<60).map { _ in NSManagedObject() }

    @Test(arguments: 0..<4) func aTreeKeepsTheOrderOfItsSlots(seed: UInt64) throws {
        var random = SeededGenerator(seed: seed)
        let presence = (0..<20).map { _ in random.chance(0.7) }
        var (tree, expected) = (OrderTree(presence: presence), presence.indices.filter { presence[$0] })
        for slot in presence.count..<600 {
            // Always the front and always the end are what make a tree lopsided.
            let index = [0, expected.count, expected.count / 2, random.below(expected.count + 1)][Int(seed)]
            tree.insertSlot(at: index)
            expected.insert(slot, at: index)
            let probe = random.below(expected.count)
            try #require(tree.slot(at: probe) == expected[probe] && tree.index(of: expected[probe]) == probe)
            if random.chance(0.3) { tree.remove(expected.remove(at: probe)) }
        }
        #expect(tree.slots == expected)
    }

    @Test(arguments: 0..<4) func aListActsAsAnArrayWithoutDuplicates(seed: UInt64) throws {
        var (random, list, expected) = (SeededGenerator(seed: seed), MemberList(), [NSManagedObject]())
        for _ in 0..<1000 {
            let object = random.pick(objects)
            let index = expected.firstIndex(of: object)
            let (found, isMember) = (list.index(of: object), list.contains(object))
            try #require(found == index && isMember == (index != nil))
            switch random.below(3) {
            case 0:
                if list.append(object) { expected.append(object) }
            case 1:
                if list.remove(object) { expected.removeAll { $0 === object } }
            default:
                let target = random.below(expected.count + 2)
                list.move(object, to: target)
                expected.removeAll { $0 === object }
                expected.insert(object, at: min(target, expected.count))
            }
            let byIndex = (0..<list.count).map { list.member(at: $0) }
            try #require(list.elements == expected && byIndex == expected)
        }
    }

    @Test(arguments: 0..<20) func aLogLeadsBackToTheFormerOrder(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        let former = Array(objects.prefix(30))
        var (list, log) = (MemberList(former), OrderLog())
        for step in 0..<25 {
            if seed.isMultiple(of: 4), step == 12 { log.keepWholeOrder(of: list) }
            let object = random.pick(objects)
            let place = list.index(of: object).map {
                OrderLog.Place(index: $0, predecessor: $0 == 0 ? nil : list.member(at: $0 - 1))
            }
            log.note(object, from: place)
            if random.chance(0.3) { list.remove(object) } else { list.move(object, to: random.below(list.count + 1)) }
        }
        let present = list.elements
        #expect(log.formerOrder(of: list) == former)
        let places = log.formerPlaces(in: &list)
        #expect(!places.isEmpty && places.allSatisfy { former[$0.index] === $0.member })
        #expect(list.elements == present)
    }
}
