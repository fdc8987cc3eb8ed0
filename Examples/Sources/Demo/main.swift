import CoreData

// Creates a small store from an Xcode model, saves it, reopens it and queries it.

let folder = FileManager.default.temporaryDirectory.appendingPathComponent("OpenCoreDataDemo-\(UUID().uuidString)")
try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
defer { try? FileManager.default.removeItem(at: folder) }

func openLibrary(in folder: URL) throws -> NSPersistentContainer {
    let container = NSPersistentContainer(name: "Library")
    container.persistentStoreDescriptions = [
        NSPersistentStoreDescription(url: folder.appendingPathComponent("Library.sqlite"))
    ]
    var failure: (any Error)?
    container.loadPersistentStores { _, error in failure = error }
    if let failure { throw failure }
    return container
}

let shelf: KeyValuePairs<String, KeyValuePairs<String, Int>> = [
    "Jane Austen": ["Pride and Prejudice": 1813, "Emma": 1815, "Persuasion": 1817],
    "Émile Zola": ["Nana": 1880, "Germinal": 1885],
    "Mary Shelley": ["Frankenstein": 1818],
]

try await openLibrary(in: folder).performBackgroundTask { [shelf] context in
    for (name, books) in shelf {
        let author = NSEntityDescription.insertNewObject(forEntityName: "Author", into: context)
        author.setValue(name, forKey: "name")
        for (title, year) in books {
            let book = NSEntityDescription.insertNewObject(forEntityName: "Book", into: context)
            book.setValuesForKeys(["title": title, "year": year, "author": author])
        }
    }
    let count = context.insertedObjects.count
    try context.save()
    print("Saved \(count) objects to a new SQLite store.")
}

let context = try openLibrary(in: folder).viewContext
print("Reopened it.")

for predicate in [
    NSPredicate(format: "year BETWEEN {%d, %d}", 1815, 1820),
    NSPredicate(format: "author.name BEGINSWITH[cd] %@", "emile"),
    NSPredicate(format: "author.books.@count == 1"),
] {
    let request = NSFetchRequest<NSManagedObject>(entityName: "Book")
    request.predicate = predicate
    request.sortDescriptors = [NSSortDescriptor(key: "year", ascending: true)]
    print("\nBooks where \(predicate.predicateFormat)")
    for book in try context.fetch(request) {
        let values = ["year", "title", "author.name"].compactMap(book.value(forKeyPath:))
        print("  " + values.map { "\($0)" }.joined(separator: "  "))
    }
}
