import CoreData
import Testing

class Vehicle: NSManagedObject {
    private(set) var wheelsOnInsertion: Int?

    class func fetchRequest() -> NSFetchRequest<Vehicle> { NSFetchRequest(entityName: "Vehicle") }

    override func awakeFromInsert() { wheelsOnInsertion = self["wheels"] as? Int }
}

final class Lorry: Vehicle {
    let plate: String

    override init(entity: NSEntityDescription, insertInto context: NSManagedObjectContext?) {
        plate = "set by the initializer"
        super.init(entity: entity, insertInto: context)
    }
}

extension Behaviour {
    @Suite struct Subclasses {
        private var model: ModelBuilder {
            ModelBuilder().attribute("Vehicle", "wheels", .integer16) { $0.defaultValue = 4 }
                .entity("Vehicle", class: Vehicle.self).entity("Lorry", parent: "Vehicle").entity(
                    "Lorry", class: Lorry.self)
        }

        @Test(arguments: StoreKind.everyWay) func everyWayToMakeOneRunsItsInitializer(kind: StoreKind) throws {
            func generic<T: NSManagedObject>(_ type: T.Type, in context: NSManagedObjectContext) -> [T] {
                [T(context: context), T(entity: T.entity(), insertInto: context), type.init(context: context)]
            }
            try kind.run(model) { scene in
                let context = scene.context
                let entity = try #require(NSEntityDescription.entity(forEntityName: "Lorry", in: context))
                let late = Lorry(entity: entity, insertInto: nil)
                #expect(late.managedObjectContext == nil && late.wheelsOnInsertion == nil)
                context.insert(late)
                let made = generic(Lorry.self, in: context) + [late, try #require(context.add("Lorry") as? Lorry)]
                #expect(made.map(\.wheelsOnInsertion) == [4, 4, 4, 4, 4])
                try scene.reopen()
                let fetched = try context.fetch(Vehicle.fetchRequest())
                #expect(fetched.map { ($0 as? Lorry)?.plate } == made.map(\.plate))
                #expect(fetched.allSatisfy { $0.wheelsOnInsertion == nil })
            }
        }

        @Test func placeholdersShareOneEntity() {
            let (first, second) = (NSManagedObject(), NSManagedObject())
            #expect(first.entity === second.entity && first.objectID != second.objectID)
        }

        @Test(arguments: StoreKind.everyWay, DataState.allCases)
        func aFetchIncludesSubentitiesUnlessToldNotTo(kind: StoreKind, state: DataState) throws {
            try kind.run(model) { scene in
                _ = (Vehicle(context: scene.context), Lorry(context: scene.context))
                try scene.bring(to: state)
                let request: NSFetchRequest<Vehicle> = Vehicle.fetchRequest()
                #expect(try scene.context.fetch(request).map(\.entity.name) == ["Vehicle", "Lorry"])
                request.includesSubentities = false
                #expect(try scene.context.fetch(request).map(\.entity.name) == ["Vehicle"])
                let inherited: NSFetchRequest<any NSFetchRequestResult> = Lorry.fetchRequest()
                #expect(try scene.context.count(for: inherited) == 1)
            }
        }
    }
}
