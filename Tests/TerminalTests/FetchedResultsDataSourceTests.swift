import CoreData
import Testing

@testable import CoreDataTerminal

@MainActor @Suite struct FetchedResultsDataSourceTests {
    private let context: NSManagedObjectContext = NSManagedObjectContext(concurrencyType: .mainQueueConcurrencyType)
    private let table: TableView = TableView()
    private let source: FetchedResultsDataSource<NSManagedObject>

    init() throws {
        let (model, entity) = (NSManagedObjectModel(), NSEntityDescription())
        entity.name = "Food"
        entity.properties = ["aisle", "name"].map { name in
            let attribute = NSAttributeDescription()
            (attribute.name, attribute.attributeType) = (name, .stringAttributeType)
            return attribute
        }
        model.entities = [entity]
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        _ = try coordinator.addPersistentStore(ofType: NSInMemoryStoreType, configurationName: nil, at: nil)
        context.persistentStoreCoordinator = coordinator
        let request = NSFetchRequest<NSManagedObject>(entityName: "Food")
        request.sortDescriptors = ["aisle", "name"].map { NSSortDescriptor(key: $0, ascending: true) }
        let controller = NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: "aisle", cacheName: nil)
        source = FetchedResultsDataSource(tableView: table, controller: controller) {
            TableViewCell(text: $0.value(forKey: "name") as? String ?? "")
        }
        try source.resume()
    }

    @discardableResult private func add(_ name: String, to aisle: String) -> NSManagedObject {
        let food = NSEntityDescription.insertNewObject(forEntityName: "Food", into: context)
        food.setValuesForKeys(["name": name, "aisle": aisle])
        return food
    }

    private var shown: [String] {
        context.processPendingChanges()
        return table.shown(height: 9).filter { !$0.isEmpty }
    }

    @Test func rowsAndSectionsComeAndGoUnderTheSelection() throws {
        let milk = add("Milk", to: "Dairy")
        let pear = add("Pear", to: "Fruit")
        source.select(pear)
        #expect(shown == ["Dairy", "  Milk", "Fruit", "> Pear"])
        try context.save()
        pear.setValue("Cans", forKey: "aisle")
        milk.setValue("Cream", forKey: "name")
        #expect(shown == ["Cans", "> Pear", "Dairy", "  Cream"])
        context.delete(pear)
        #expect(shown == ["Dairy", "> Cream"] && source.selectedObject === milk)
    }

    @Test func aPausedTableCatchesUpOnReturn() throws {
        let milk = add("Milk", to: "Dairy")
        source.select(add("Pear", to: "Fruit"))
        try context.save()
        source.pause()
        context.delete(milk)
        add("Apple", to: "Fruit")
        try context.save()
        #expect(table.numberOfSections == 2)
        try source.resume()
        #expect(shown == ["Fruit", "  Apple", "> Pear"])
        add("Fig", to: "Fruit")
        #expect(shown == ["Fruit", "  Apple", "  Fig", "> Pear"])
    }

    @Test func aNewPredicateKeepsTheSelectedObjectEvenWithChangesPending() throws {
        add("Apple", to: "Fruit")
        source.select(add("Pear", to: "Fruit"))
        add("Plum", to: "Fruit")
        source.controller.fetchRequest.predicate = NSPredicate(format: "name BEGINSWITH 'P'")
        try source.performFetch()
        #expect(shown == ["Fruit", "> Pear", "  Plum"])
    }
}
