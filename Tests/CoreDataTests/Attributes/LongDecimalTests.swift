import CoreData
import OpenCoreDataTestSupport
import Testing

/// Decimals with more digits than the double in a SQLite column holds.
struct LongDecimalTests {
    /// Ascending. Several round to one double.
    private static let numbers: [Decimal] = [
        "-99999999999999999999999999999999999999e127", "-1.00000000000000000001", "-1", "1e-128",
        "0.3333333333333333333333333333333333333", "0.99999999999999999999", "1", "1.00000000000000000001",
        "1.00000000000000000002", "19.99", "12345678901234.56", "9007199254740992.5", "9007199254740993",
        "9007199254740993.5", "9223372036854775807", "9223372036854775808", "123456789012345678901234567890",
    ].compactMap { Decimal(string: $0) }
    private static let long: Decimal = numbers[7]

    private static func model(_ type: NSAttributeDescription.AttributeType = .decimal) -> ModelBuilder {
        ModelBuilder().attribute("Item", "amount", type) { $0.preservesValueInHistoryOnDeletion = true }
    }

    @Test func eachReadsBackEqualFromAColumnOfNumbers() throws {
        try withNumbers { peer, context throws in
            #expect(Self.numbers.count == 17)
            #expect(try context.all("Item", by: "amount").amounts == Self.numbers)
            #expect(
                try plainSQL(peer.url, "SELECT DISTINCT typeof(ZAMOUNT) FROM ZITEM ORDER BY 1") == ["integer", "real"])
        }
    }

    @Test(arguments: [false, true]) func comparisonsSeeEveryDigit(areAllShort: Bool) throws {
        let stored = areAllShort ? [-1, 1, Self.numbers[9]] : Self.numbers
        let relations: [(String, (Decimal, Decimal) -> Bool)] = [
            ("<", (<)), ("<=", (<=)), ("==", (==)), ("!=", (!=)), (">=", (>=)), (">", (>)),
        ]
        try withNumbers(stored) { _, context throws in
            func found(_ format: String, _ argument: Any) throws -> [Decimal?] {
                try context.all("Item", where: format, argument, by: "amount").amounts
            }
            for number in Self.numbers {
                for (name, holds) in relations {
                    #expect(
                        try found("amount \(name) %@", number) == stored.filter { holds($0, number) },
                        "\(name) \(number)")
                    #expect(
                        try found("%@ \(name) amount", number) == stored.filter { holds(number, $0) },
                        "\(number) \(name)")
                }
                #expect(try found("amount IN %@", [number, 7]) == stored.filter { $0 == number })
            }
        }
    }

    @Test func aggregatesAndDerivedValuesHaveEveryDigit() throws {
        let model = Self.model().link(.init("Owner", "items", .many), .init("Item", "owner", .one))
            .derived("Owner", "total", .decimal, from: "items.amount.@sum")
        try Peer.run(model) { _, context in
            let owner = context.add("Owner", "o")
            for number in Self.numbers[6...8] { context.add("Item", "i", ["amount": number, "owner": owner]) }
            try context.save()
            context.reset()
            let sum = Decimal(string: "3.00000000000000000003")
            #expect(try decimal(context.aggregate("sum:", of: "amount")) == sum)
            #expect(try decimal(context.aggregate("max:", of: "amount")) == Self.numbers[8])
            #expect(try decimal(context.one("Owner", "o")["total"]) == sum)
            #expect(try context.all("Owner", where: "ANY items.amount == %@", Self.long).count == 1)
        }
    }

    @Test func editsAndBatchesLeaveNoOldDigits() throws {
        try withNumbers([Self.long]) { peer, context throws in
            func expect(_ amounts: [Decimal], entries: Int) throws {
                try context.save()
                context.reset()
                #expect(try context.all("Item").amounts == amounts)
                #expect(try plainSQL(peer.url, "SELECT count(*) FROM OCD_DECIMALS") == ["\(entries)"])
            }
            try context.all("Item")[0]["amount"] = 1
            try expect([1], entries: 0)
            for (amount, entries) in [(Self.long, 1), (1, 0), (Self.long, 1)] {
                let update = NSBatchUpdateRequest(entityName: "Item")
                update.propertiesToUpdate = ["amount": amount]
                try context.execute(update)
                try expect([amount], entries: entries)
            }
            try context.execute(NSBatchDeleteRequest(fetchRequest: NSFetchRequest(entityName: "Item")))
            try expect([], entries: 0)
            #expect(try decimal(context.history().last?.changes?.first?.tombstone?["amount"]) == Self.long)
            try context.execute(NSBatchInsertRequest(entityName: "Item", objects: [["amount": Self.long]]))
            try expect([Self.long], entries: 1)
            context.delete(try context.all("Item")[0])
            try expect([], entries: 0)
        }
    }

    @Test func aValueThatAnotherProgramWroteWins() throws {
        try withNumbers([Self.long]) { peer, context throws in
            try plainSQL(peer.url, "UPDATE ZITEM SET ZAMOUNT = 2.5")
            #expect(try context.all("Item", where: "amount == 2.5").amounts == [2.5])
        }
    }

    @Test func digitsFollowARenamedAttributeAndALongDefaultIsKept() throws {
        try withNumbers { peer, _ throws in
            let next = ModelBuilder().entity("Entry") { $0.renamingIdentifier = "Item" }
                .attribute("Entry", "sum", .decimal) { $0.renamingIdentifier = "amount" }
                .attribute("Entry", "rate", .decimal) { $0.defaultValue = Self.long }
            let context = try Peer(peer.url, model: next.build(), Peer.migrating).context
            try context.performAndWait {
                let entries = try context.all("Entry", by: "sum")
                #expect(entries.map { decimal($0["sum"]) } == Self.numbers)
                #expect(entries.allSatisfy { decimal($0["rate"]) == Self.long })
            }
        }
    }

    @Test func aChangeOfTypeSeesEveryDigit() throws {
        try withNumbers([Self.long]) { peer, _ throws in
            let error = try cocoaError { try Peer(peer.url, model: Self.model(.integer64).build(), Peer.migrating) }
            #expect(error.localizedDescription.contains("does not fit"))
        }
        try Peer.run(Self.model(.double)) { peer, context in
            context.add("Item", "a", ["amount": 0.1 + 0.2])
            try context.save()
            let after = try Peer(peer.url, model: Self.model().build(), Peer.migrating).context
            #expect(
                try after.performAndWait { try after.all("Item").amounts } == [Decimal(string: "0.30000000000000004")])
        }
    }

    @Test func aMappingKeepsEveryDigit() throws {
        try withNumbers { peer, _ throws in
            let (old, new) = (Self.model().build(), Self.model().attribute("Item", "rank", .integer64).build())
            let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: old, destinationModel: new)
            let manager = NSMigrationManager(sourceModel: old, destinationModel: new)
            manager.usesStoreSpecificMigrationManager = false
            let url = peer.url.appendingPathExtension("new")
            try manager.migrateStore(from: peer.url, type: .sqlite, mapping: mapping, to: url, type: .sqlite)
            let context = try Peer(url, model: new).context
            #expect(try context.performAndWait { try context.all("Item", by: "amount").amounts } == Self.numbers)
        }
    }

    /// A stage works on a copy, whose tables then replace the store's.
    @Test func aStageKeepsEveryDigit() throws {
        try withNumbers { peer, _ throws in
            let models = [Self.model().build(), Self.model().attribute("Item", "rank", .integer64).build()]
            let references = models.map {
                NSManagedObjectModelReference(model: $0, versionChecksum: $0.versionChecksum)
            }
            let stage = NSCustomMigrationStage(migratingFrom: references[0], to: references[1])
            stage.didMigrateHandler = { manager, _ in
                let context = try #require(manager.container).newBackgroundContext()
                try context.performAndWait {
                    try context.all("Item", where: "amount == %@", Self.long)[0]["amount"] = 1
                    try context.save()
                }
            }
            let options = [NSPersistentStoreStagedMigrationManagerOptionKey: NSStagedMigrationManager([stage])]
            let context = try Peer(peer.url, model: models[1], options).context
            let found = try context.performAndWait { try context.all("Item", by: "amount").amounts }
            #expect(found == Self.numbers.map { $0 == Self.long ? 1 : $0 })
        }
    }

    @Test func aConstraintRefusesAndDoesNotMergeNumbersOfOneDouble() throws {
        try Peer.run(Self.model().entity("Item") { $0.uniquenessConstraints = [["amount"]] }) { _, context in
            context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
            for name in ["old", "new"] {
                context.add("Item", name, ["amount": Self.long])
                try context.save()
            }
            context.add("Item", "other", ["amount": 1])
            #expect(try context.failedSave().code == NSManagedObjectConstraintMergeError)
            context.reset()
            #expect(try context.all("Item").labels == ["new"] && context.all("Item").amounts == [Self.long])
        }
    }

    private func withNumbers(_ numbers: [Decimal] = numbers, _ body: (Peer, NSManagedObjectContext) throws -> Void)
        throws
    {
        try Peer.run(Self.model()) { peer, context in
            var random = SeededGenerator(seed: 1)
            for number in numbers.shuffled(using: &random) { context.add("Item", "item", ["amount": number]) }
            try context.save()
            context.reset()
            try body(peer, context)
        }
    }
}

private func decimal(_ value: Any?) -> Decimal? { (value as? NSDecimalNumber)?.decimalValue }

extension [NSManagedObject] {
    fileprivate var amounts: [Decimal?] { map { decimal($0["amount"]) } }
}
