import CoreData
import Testing

extension Behaviour {
    @Suite struct UnusualNames {
        @Test(arguments: StoreKind.allCases, ["\"", "\"\u{301}", "\u{600}\"", "'?"])
        func aNameWithQuotesStaysAName(kind: StoreKind, mark: String) throws {
            let (entity, key) = ("Odd\(mark)One", "odd\(mark)key")
            try kind.run(ModelBuilder().attribute(entity, key, .integer64)) { scene in
                scene.context.add(entity, "a", [key: 7])
                try scene.reopen()
                #expect(try scene.context.one(entity, "a")[key] as? Int == 7)
            }
        }
    }
}
