import CoreData
import Testing

extension Behaviour {
    @Suite struct BatchStores {
        @Test(arguments: StoreKind.allCases) func aReadOnlyStoreRefuses(kind: StoreKind) throws {
            try kind.run(.items) { scene throws in
                scene.coordinator.persistentStores[0].isReadOnly = true
                #expect(try failures(in: scene.context) == [513, 513, 513])
            }
        }

        @Test(arguments: StoreKind.allCases) func anEntityOutsideTheConfigurationIsRefused(kind: StoreKind) throws {
            let builder = ModelBuilder.items.entity("Other")
            let model = builder.build()
            model.setEntities([builder["Other"]], forConfigurationName: "Others")
            let scene = try Scene(kind, model: model)
            try scene.coordinator.remove(scene.coordinator.persistentStores[0])
            try scene.coordinator.addPersistentStore(type: kind.type, configuration: "Others", at: scene.url)
            #expect(try scene.context.performAndWait { try failures(in: scene.context) } == [134020, 134020, 134020])
        }

        @Test func aStoreAtDevNullTakesBatches() throws {
            let scene = try Scene(.sqlite, model: ModelBuilder.owners().build())
            try scene.coordinator.remove(scene.coordinator.persistentStores[0])
            try scene.coordinator.addPersistentStore(type: .sqlite, at: URL(fileURLWithPath: "/dev/null"))
            try scene.context.performAndWait {
                try scene.addItems()
                try scene.context.batchUpdate(["rank": NSExpression(format: "rank + 1")])
                try scene.context.batchDelete("Item", where: "rank == 3")
                #expect(try scene.stored() == ["a 2", "c 4"])
                #expect(try cocoaError { try scene.context.execute(NSPersistentStoreRequest()) }.code == 134091)
            }
        }

        private func failures(in context: NSManagedObjectContext) throws -> [Int] {
            [
                try cocoaError { try context.batchInsert([[:]]) },
                try cocoaError { try context.batchUpdate(["rank": 1]) },
                try cocoaError { try context.batchDelete("Item") },
            ].map(\.code)
        }
    }
}
