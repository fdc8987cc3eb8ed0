import CoreData

/// Opens the store that its argument names, and makes one fetch.
@main @MainActor
enum Startup {
    static func main() throws {
        let container = NSPersistentContainer(name: "Large")
        container.persistentStoreDescriptions = [.init(url: URL(fileURLWithPath: CommandLine.arguments[1]))]
        container.loadPersistentStores { _, error in
            if let error { fatalError(error.localizedDescription) }
        }
        print(try container.viewContext.fetch(NSFetchRequest<NSManagedObject>(entityName: "Entity50")).count)
        // Taking the stack down is no part of starting.
        withExtendedLifetime(container) { exit(0) }
    }
}
