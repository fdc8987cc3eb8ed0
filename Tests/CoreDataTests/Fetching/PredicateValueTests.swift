import CoreData
import Testing

/// Ranges, dates and regular expressions in fetches.
struct PredicateValueTests {
    @Test(arguments: StoreKind.allCases, [DataState.unsaved, .saved])
    func aRangeHasAllItsValues(kind: StoreKind, state: DataState) throws {
        try kind.run(.owners()) { scene in
            let items = [1, 3, 5].map { scene.context.add("Item", "\($0)", ["rank": $0]) }
            scene.context.add("Item", "none")
            scene.context.add("Owner", "outside", ["items": Set([items[0], items[2]])])
            scene.context.add("Owner", "inside", ["items": Set([items[1]])])
            try scene.bring(to: state)
            let ranges: [(Any, [String])] = [
                (1..<5, ["1", "3"]), (0...Int.max, ["1", "3", "5"]), (2..., ["3", "5"]), (..<3, ["1"]), (3..<3, []),
            ]
            for (range, labels) in ranges {
                let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
                request.predicate = NSPredicate(format: "rank IN $range").withSubstitutionVariables(["range": range])
                #expect(try scene.context.fetch(request).labels.sorted() == labels)
                #expect(try scene.context.all("Item", where: "%@ CONTAINS rank", range).labels == labels)
            }
            #expect(try scene.context.all("Owner", where: "ANY items.rank IN %@", 2..<5).labels == ["inside"])
        }
    }

    @Test(arguments: StoreKind.allCases) func aDateInTextIsReadAsInAFile(kind: StoreKind) throws {
        try kind.run(ModelBuilder().attribute("Item", "date", .date)) { scene in
            scene.context.add("Item", "old", ["date": Date(timeIntervalSinceReferenceDate: -13_197_686_400)])
            scene.context.add("Item", "fine", ["date": Date(timeIntervalSinceReferenceDate: 730_902_896.1234568)])
            try scene.bring(to: .saved)
            #expect(try scene.context.all("Item", where: "date == '1582-10-14'").labels == ["old"])
            #expect(try scene.context.all("Item", where: "date == '2024-02-29T12:34:56.1234568Z'").labels == ["fine"])
            for text in ["2025-02-30", "03/04/2025"] {
                let error = try cocoaError { try scene.context.all("Item", where: "date < %@", text) }
                #expect(error.localizedDescription.contains("Pass a Date"))
            }
        }
    }

    @Test(arguments: StoreKind.allCases) func textIsReadAlikeWhenObjectsAreTested(kind: StoreKind) throws {
        let model = ModelBuilder.items.attribute("Item", "date", .date).attribute("Item", "uuid", .uuid)
            .attribute("Item", "price", .decimal).attribute("Item", "mood", .string) { $0.isTransient = true }
        try kind.run(model) { scene in
            let uuid = UUID()
            let values: [String: Any] = [
                "rank": 5, "date": Date(timeIntervalSinceReferenceDate: 0), "uuid": uuid, "price": Decimal(5) / 4,
            ]
            scene.context.add("Item", "full", values)
            scene.context.add("Item", "empty")
            try scene.bring(to: .saved)
            for test in [
                "date == '2001-01-01'", "'2002-01-01' > date", "rank IN {'4', '5'}", "uuid IN {'\(uuid)', 'none'}",
                "price == '1.25' AND price < '1.2500000000000000000001'",
            ] {
                #expect(try scene.context.all("Item", where: "\(test) OR mood == 'glad'").labels == ["full"], "\(test)")
            }
        }
    }

    /// The second alternative matches, but the first fills ICU's stack before it is tried.
    private static let pattern: String = "(a|b)*c|.*"
    private static let text: String = String(repeating: "ab", count: 500_000)

    @Test(arguments: StoreKind.allCases, [DataState.unsaved, .saved])
    func aRegularExpressionThatGivesUpFailsTheFetch(kind: StoreKind, state: DataState) throws {
        try kind.run(.items) { scene in
            scene.context.add("Item", Self.text)
            try scene.bring(to: state)
            let error = try cocoaError { try scene.context.all("Item", where: "NOT name MATCHES %@", Self.pattern) }
            #expect(error.localizedDescription.contains("MATCHES gave up"))
        }
    }

    @Test func aRegularExpressionThatGivesUpIsNoMismatchInValidation() throws {
        let model = ModelBuilder().attribute("Item", "code", .string) {
            $0.setValidationPredicates(
                [NSPredicate(format: "SELF MATCHES %@", Self.pattern)],
                withValidationWarnings: ["Letters only."])
        }
        try StoreKind.inMemory.run(model) { scene in
            scene.context.add("Item", nil, ["code": Self.text])
            let error = try scene.context.failedSave()
            #expect(error.code == NSManagedObjectValidationError)
            #expect(!error.localizedDescription.contains("Letters only"))
            #expect(error.localizedDescription.contains("MATCHES gave up"))
        }
    }
}
