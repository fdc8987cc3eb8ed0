import OpenCoreDataTestSupport
import SwiftData
import Testing

private struct Renamed: Codable, Equatable {
    enum CodingKeys: String, CodingKey { case inner = "other_name" }

    var inner: Int
}

private struct Keyless: Codable, Equatable, RawRepresentable {
    let rawValue: String
}

private struct Nested: Codable, Equatable {
    var place: Place?
    var genre: Genre
    var lending: Lending?
    var lists: [String: [Int]]
    var point: CGPoint
}

private indirect enum Tree: Codable, Equatable {
    case leaf
    case fork(Tree, Tree)
}

private enum Either<Left: Codable & Equatable>: Codable, Equatable {
    case left(Left)
    case right(Place, [Int])
    case one(Int?)
    case other(Int?)
}

private enum Level: Int, Codable {
    case low = 1
    case high = 9
}

@Model private final class Sample {
    var small: Int8 = 0
    var huge: UInt64 = 0
    var amount: Decimal = 0
    var link: URL?
    var token: UUID = UUID()
    @Attribute(.externalStorage) var blob: Data?
    var level: Level?
    var renamed = Renamed(inner: 0)
    var keyless = Keyless(rawValue: "")
    var nested: Nested?
    var tree = Tree.leaf
    var either = Either<String>.left("")
    var scores: [String: Double] = [:]
    var genres: Set<Genre>?
    var parts = DateComponents()
    var label: String.LocalizationValue = ""
    @Attribute(.transformable(by: Reversing.self)) var word: Word?

    init() {}
}

private struct Address: Codable, Equatable {
    var street: String?
    var city: String?
}

private struct Reading: Codable, Equatable {
    var value: Double = 0
    var price: Decimal = 0
    var site: Address?
}

private enum Gauge: Codable, Equatable {
    case level(Double?)
    case off
}

private typealias Count = Int?

@Model private final class Station {
    var address: Address?
    var first = Reading()
    var last: Reading?
    var gauge: Gauge?
    var prices: [Decimal] = []
    var notes: [String] = []
    var count: Count?

    init(address: Address? = nil) { self.address = address }
}

@Model private final class Meter {
    var reading: Reading? = Reading(value: .nan)
    var prices: [Decimal] = [.nan]

    init() {}
}

private final class Word {
    let text: String

    init(_ text: String) { self.text = text }
}

private final class Reversing: ValueTransformer {
    override func transformedValue(_ value: Any?) -> Any? { (value as? Word).map { Data($0.text.utf8.reversed()) } }

    override func reverseTransformedValue(_ value: Any?) -> Any? {
        (value as? Data).map { Word(String(decoding: $0.reversed(), as: UTF8.self)) }
    }
}

private enum Before {
    enum Mood: String, Codable { case calm, wild }

    @Model final class Pet {
        var mood: Mood?
        var age: Int = 0

        init(_ mood: Mood) { self.mood = mood }
    }
}

private enum After {
    enum Mood: String, Codable { case calm }

    @Model final class Pet {
        var mood: Mood?
        var age: Int = 0

        init() {}
    }
}

private enum Lenient {
    enum Mood: String, Codable {
        case calm, unknown

        init(from decoder: any Decoder) throws { self = Mood(rawValue: try String(from: decoder)) ?? .unknown }
    }

    @Model final class Pet {
        var mood: Mood?
        var age: Int = 0

        init() {}
    }
}

@Suite struct ValueTests {
    init() { ValueTransformer.setValueTransformer(Reversing(), forName: NSValueTransformerName("Reversing")) }

    @Test func everyKindOfValueComesBack() throws {
        let directory = try TemporaryDirectory()
        let context = try ModelContainer.at(directory.file("s.store"), Sample.self).newContext()
        let sample = context.add(Sample())
        let nested = Nested(
            place: Place(room: "a"), genre: .poetry, lending: .lent(to: "Bo", days: 3), lists: ["a": [1]],
            point: CGPoint(x: 1, y: 2))
        (sample.small, sample.huge, sample.amount) = (-128, .max, Decimal(string: "0.1234567890123456789") ?? 0)
        (sample.link, sample.blob, sample.level) = (URL(string: "a:b"), Data(count: 2 << 20), .high)
        (sample.renamed, sample.keyless, sample.nested) = (Renamed(inner: 4), Keyless(rawValue: "k"), nested)
        (sample.tree, sample.either) = (.fork(.leaf, .leaf), .right(Place(room: "r", shelf: 1), [2]))
        (sample.scores, sample.genres, sample.parts) = (["a": .infinity], [.novel], DateComponents(hour: 5))
        (sample.label, sample.word) = ("\(2) of \("them")", Word("abc"))
        try context.save()
        let read = try ModelContainer.at(directory.file("s.store"), Sample.self).newContext().all(Sample.self)[0]
        #expect(read.small == -128 && read.huge == .max && read.amount.description == "0.1234567890123456789")
        #expect(read.link?.absoluteString == "a:b" && read.token == sample.token && read.blob?.count == 2 << 20)
        #expect(read.level == .high && read.renamed.inner == 4 && read.keyless.rawValue == "k" && read.nested == nested)
        #expect(read.tree == .fork(.leaf, .leaf) && read.either == .right(Place(room: "r", shelf: 1), [2]))
        #expect(read.scores == ["a": .infinity] && read.genres == [.novel] && read.parts.hour == 5)
        #expect(String(localized: read.label) == "2 of them" && read.word?.text == "abc")
        (read.nested, read.genres, read.word, read.blob, read.either) = (nil, nil, nil, nil, .one(nil))
        try read.modelContext?.save()
        let emptied = try context.all(Sample.self)[0]
        #expect(emptied.nested == nil && emptied.genres == nil && emptied.word == nil && emptied.blob == nil)
        #expect(emptied.either == .one(nil))
    }

    @Test func aValueThatWouldComeBackAsAnotherIsNotSaved() throws {
        let context = try ModelContainer.inMemory(Sample.self).newContext()
        let sample = context.add(Sample())
        try context.save()
        sample.either = .other(nil)
        let error = #expect(throws: (any Error).self, performing: context.save)
        #expect(error?.localizedDescription.contains("Sample.either cannot be stored") == true)
        sample.either = .other(1)
        try context.save()
        #expect(try context.fresh.all(Sample.self)[0].either == .other(1))
    }

    @Test(arguments: 0..<6) func aValueThatWouldBeLostIsNotSaved(index: Int) throws {
        let edits: [(name: String, edit: (Station) -> Void)] = [
            ("gauge", { $0.gauge = .level(nil) }), ("gauge", { $0.gauge = .level(.nan) }),
            ("last", { $0.last = Reading(value: .nan, price: 1) }), ("last", { $0.last = Reading(price: .nan) }),
            ("first", { $0.first.value = .nan }), ("prices", { $0.prices = [1, .nan] }),
        ]
        let context = try ModelContainer.inMemory(Station.self).newContext()
        edits[index].edit(context.add(Station()))
        let error = #expect(throws: (any Error).self, performing: context.save)
        #expect(error?.localizedDescription.contains("Station.\(edits[index].name) cannot be stored") == true)
    }

    @Test func anInitialValueThatCannotBeStoredMayBeReplaced() throws {
        let context = try ModelContainer.inMemory(Meter.self).newContext()
        let meter = context.add(Meter())
        meter.reading?.value = 2
        meter.prices[0] = 3
        try context.save()
        #expect(try context.fresh.all(Meter.self).map { $0.reading?.value == 2 && $0.prices == [3] } == [true])
    }

    @Test(arguments: [false, true]) func anEmptyStructCanBeFilledIn(savesBetween: Bool) throws {
        let directory = try TemporaryDirectory()
        let context = try ModelContainer.at(directory.file("s.store"), Station.self).newContext()
        let station = context.add(Station(address: Address()))
        station.first.site = Address()
        if savesBetween {
            try context.save()
            #expect(try context.all(Station.self) == [station])
        }
        station.address?.city = "Bath"
        station.first.site?.city = "York"
        station.address?.city = nil
        station.address?.street = "Gay Street"
        try context.save()
        let read = try context.fresh.all(Station.self)[0]
        #expect(read.address == Address(street: "Gay Street") && read.first.site == Address(city: "York"))
    }

    @Test func aStructThatWasSetFollowsLaterChanges() throws {
        let context = try ModelContainer.inMemory(Station.self).newContext()
        let station = context.add(Station())
        try context.save()
        station.address = Address()
        context.rollback()
        #expect(station.address == nil)

        context.undoManager = UndoManager()
        station.address = Address()
        context.processPendingChanges()
        context.undoManager?.undo()
        #expect(station.address == nil)

        station.address = Address(city: "Bath")
        let other = context.fresh
        try other.transaction { try other.all(Station.self)[0].address = Address(street: "Gay Street") }
        try context.save()
        #expect(try station.address == context.fresh.all(Station.self)[0].address)

        try other.transaction { try other.all(Station.self)[0].address = nil }
        #expect(try context.all(Station.self).map(\.address) == [nil])
    }

    @Test func anOptionalOfAnOptionalAndTheTextNaNComeBack() throws {
        let context = try ModelContainer.inMemory(Station.self).newContext()
        let station = context.add(Station())
        #expect(station.count == nil)
        (station.count, station.notes) = (3, ["NaN"])
        try context.save()
        let read = try context.fresh.all(Station.self)[0]
        #expect(read.count == 3 && read.notes == ["NaN"])
        for count in [.some(nil), nil] as [Count?] {
            try context.transaction { station.count = count }
            #expect(try context.fresh.all(Station.self).map(\.count) == [count])
        }
    }

    @Test func anEnumCanDecodeAnUnknownCaseItself() throws {
        let directory = try TemporaryDirectory()
        let old = try ModelContainer.at(directory.file("s.store"), Before.Pet.self).newContext()
        try old.transaction { old.insert(Before.Pet(.wild)) }
        let context = try ModelContainer.at(directory.file("s.store"), Lenient.Pet.self).newContext()
        let pet = try context.all(Lenient.Pet.self)[0]
        #expect(pet.mood == .unknown)
        try context.transaction { pet.age = 1 }
        #expect(try old.fresh.all(Before.Pet.self).map { $0.mood == .wild && $0.age == 1 } == [true])
    }

    @Test func anUnknownCaseIsNotSavedOver() throws {
        let directory = try TemporaryDirectory()
        let old = try ModelContainer.at(directory.file("s.store"), Before.Pet.self).newContext()
        old.insert(Before.Pet(.wild))
        try old.save()
        let context = try ModelContainer.at(directory.file("s.store"), After.Pet.self).newContext()
        let pet = try context.all(After.Pet.self)[0]
        #expect(pet.mood == nil)
        pet.age = 1
        let error = #expect(throws: (any Error).self, performing: context.save)
        #expect(error?.localizedDescription.contains("Pet.mood cannot be read") == true)
        pet.mood = .calm
        try context.save()
        #expect(try old.fresh.all(Before.Pet.self).map(\.mood) == [.calm])
    }
}
