import CoreData
import Testing

extension Behaviour {
    /// A programmer's mistake stops the program before any store is involved, so one kind of store is enough.
    @Suite struct Traps {
        @Test func anUnknownKeyNamesTheNearest() async {
            let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
                try Traps.misuse { _ = $0.add("Item")["rnak"] }
            }
            #expect(message(result).contains("Did you mean \"rank\"?"))
        }

        @Test func aValueOfTheWrongTypeNamesTheAttribute() async {
            let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
                try Traps.misuse { $0.add("Item")["rank"] = "one" }
            }
            #expect(message(result).contains("Item.rank is of type"))
        }

        @Test func objectsOfTwoContextsCannotBeLinked() async {
            let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
                try Traps.misuse { context in
                    let other = NSManagedObjectContext(.privateQueue)
                    other.persistentStoreCoordinator = context.persistentStoreCoordinator
                    other.performAndWait { other.add("Item")["owner"] = context.add("Owner") }
                }
            }
            #expect(message(result).contains("different contexts"))
        }

        /// Makes no folder, since a trap would leave it behind.
        private static func misuse(_ body: (NSManagedObjectContext) -> Void) throws {
            let coordinator = NSPersistentStoreCoordinator(managedObjectModel: ModelBuilder.owners().build())
            try coordinator.addPersistentStore(ofType: NSInMemoryStoreType, configurationName: nil, at: nil)
            let context = NSManagedObjectContext(.privateQueue)
            context.persistentStoreCoordinator = coordinator
            context.performAndWait { body(context) }
        }

        private func message(_ result: ExitTest.Result?) -> String {
            String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        }
    }
}
