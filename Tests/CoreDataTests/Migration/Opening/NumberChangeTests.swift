import CoreData
import OpenCoreDataTestSupport
import Testing

/// Every change from one number type to another is inferred, with the same result on both databases.
@Suite(.endsEventually) struct NumberChangeTests {
    private typealias Kind = NSAttributeDescription.AttributeType

    private static func model(_ kinds: [Kind]) -> NSManagedObjectModel {
        kinds.enumerated().reduce(ModelBuilder()) { $0.attribute("Item", "v\($1.offset)", $1.element) }.build()
    }

    private static func decimal(_ text: String) -> NSNumber { NSDecimalNumber(string: text) }

    private static func text(_ value: Any?, as kind: Kind) -> String? {
        guard let number = value as? NSNumber else { return nil }
        if kind == .decimal { return number.decimalValue.description }
        return kind == .double
            ? "\(number.doubleValue)" : kind == .float ? "\(number.floatValue)" : "\(number.int64Value)"
    }

    @Test(arguments: StorePlace.kinds) func aValueThatFitsIsKeptOrRoundedToTheNearest(onServer: Bool) throws {
        let kinds: [Kind] = [.boolean, .integer16, .integer32, .integer64, .float, .double, .decimal]
        var changes: [(old: Kind, new: Kind, value: NSNumber, text: String)] = kinds.flatMap { old in
            kinds.map { (old, $0, NSNumber(value: 1), $0 == .float || $0 == .double ? "1.0" : "1") }
        }
        changes += [
            (.integer64, .integer16, NSNumber(value: -32768), "-32768"),
            (.integer64, .double, NSNumber(value: (1 << 53) + 1), "\(Double(1 << 53))"),
            (.integer64, .float, NSNumber(value: (1 << 60) + (1 << 36) + 1), "\(Float((1 << 60) + (1 << 37)))"),
            (.integer64, .decimal, NSNumber(value: Int64.max), "\(Int64.max)"),
            (.double, .integer64, NSNumber(value: Double(Int64.min)), "\(Int64.min)"),
            (.double, .float, NSNumber(value: 0.1), "0.1"), (.double, .float, NSNumber(value: 1e-300), "0.0"),
            (.double, .float, NSNumber(value: -Double.infinity), "-inf"),
            (.double, .decimal, NSNumber(value: 19.99), "19.99"),
            (.float, .decimal, NSNumber(value: Float(0.1)), "0.1"),
            (.decimal, .double, Self.decimal("19.99"), "19.99"), (.decimal, .float, Self.decimal("-0.7"), "-0.7"),
            (.decimal, .integer64, Self.decimal("\(Int64.max)"), "\(Int64.max)"),
        ]
        let place = try StorePlace(onServer: onServer)
        try place.open(Self.model(changes.map(\.old))) { context in
            let item = context.add("Item", "full")
            for (index, change) in changes.enumerated() { item["v\(index)"] = change.value }
            context.add("Item", "nil")
        }
        try place.open(Self.model(changes.map(\.new))) { context in
            let (full, empty) = (try context.one("Item", "full"), try context.one("Item", "nil"))
            for (index, change) in changes.enumerated() {
                #expect(
                    Self.text(full["v\(index)"], as: change.new) == change.text && empty["v\(index)"] == nil,
                    "\(change)")
            }
        }
    }

    @Test(arguments: StorePlace.kinds) func aValueThatDoesNotFitFailsTheMigration(onServer: Bool) throws {
        let changes: [(old: Kind, new: Kind, value: NSNumber)] = [
            (.integer32, .integer16, NSNumber(value: 32768)), (.integer16, .boolean, NSNumber(value: 2)),
            (.double, .integer32, NSNumber(value: 2.5)), (.double, .integer64, NSNumber(value: Double(Int64.max))),
            (.double, .float, NSNumber(value: 1e39)), (.double, .decimal, NSNumber(value: Double.infinity)),
            (.double, .decimal, NSNumber(value: 1e-200)), (.double, .decimal, NSNumber(value: 1e200)),
            (.decimal, .integer64, Self.decimal("0.5")), (.decimal, .float, Self.decimal("1e40")),
        ]
        let (place, old) = (try StorePlace(onServer: onServer), changes.map(\.old))
        try place.open(Self.model(old)) { context in
            let item = context.add("Item")
            for (index, change) in changes.enumerated() { item["v\(index)"] = change.value }
        }
        for (index, change) in changes.enumerated() {
            var new = old
            new[index] = change.new
            let error = try place.refusal(of: Self.model(new))
            #expect(
                error.code == NSMigrationError && error.localizedDescription.contains("Item.v\(index) is of type"),
                "\(error)")
        }
        #expect(try place.values("v2", with: Self.model(old)) == [2.5])
    }

    private static var roundings: [(old: Kind, new: Kind, value: NSNumber, text: String)] {
        [
            (.integer32, .float, NSNumber(value: (1 << 24) + 1), "\(Float(1 << 24))"),
            (.float, .decimal, NSNumber(value: Float(0.1)), "0.1"),
            (.double, .decimal, NSNumber(value: 0.1 + 0.2), "0.30000000000000004"),
            (.decimal, .double, decimal("0.1000000000000000000001"), "0.1"),
        ]
    }

    @Test func aMappingConvertsAnAttributeAsInferenceDoes() throws {
        let (place, changes) = (try StorePlace(), Self.roundings)
        let (old, new) = (Self.model(changes.map(\.old)), Self.model(changes.map(\.new)))
        try place.open(old) { context in
            let item = context.add("Item")
            for (index, change) in changes.enumerated() { item["v\(index)"] = change.value }
        }
        var versions = try ModelVersions([old, new])
        try versions.add(NSMappingModel.inferredMappingModel(forSourceModel: old, destinationModel: new), named: "Next")
        #expect(try versions.migrateStore(at: place.url).steps.map(\.mappingNames) == [["Next"]])
        for (index, change) in changes.enumerated() {
            let values: [NSNumber?] = try place.values("v\(index)", with: new)
            #expect(values.map { Self.text($0, as: change.new) } == [change.text])
        }
    }

    @Test(arguments: StorePlace.kinds) func aTombstoneIsConvertedOrLeftOut(onServer: Bool) throws {
        let changes = Self.roundings + [(.double, .integer16, NSNumber(value: 2.5), "nil")]
        func model(_ kinds: [Kind]) -> NSManagedObjectModel {
            kinds.enumerated().reduce(ModelBuilder()) { builder, kind in
                builder.attribute("Item", "v\(kind.offset)", kind.element) {
                    $0.preservesValueInHistoryOnDeletion = true
                }
            }.build()
        }
        let place = try StorePlace(onServer: onServer)
        try place.open(model(changes.map(\.old)), options: Peer.tracking) { context in
            let item = context.add("Item")
            for (index, change) in changes.enumerated() { item["v\(index)"] = change.value }
            try context.save()
            context.delete(item)
        }
        let tombstone = try place.open(model(changes.map(\.new))) { try $0.history().last?.changes?.first?.tombstone }
        #expect(
            changes.indices.map { Self.text(tombstone?["v\($0)"], as: changes[$0].new) ?? "nil" } == changes.map(\.text)
        )
    }
}
