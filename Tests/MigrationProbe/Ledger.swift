import CoreData

/// A store whose whole content follows from the number of saves it has had, so that a lost or partial one shows.
///
/// Each save inserts, updates, reorders, links and deletes, and adds, replaces and gives up an external file.
package final class Ledger {
    package struct Mismatch: Error, LocalizedError {
        package let errorDescription: String?

        init(_ description: String) { errorDescription = description }
    }

    /// How many entries are kept.
    private static let window: Int = 3

    let context: NSManagedObjectContext = NSManagedObjectContext(.privateQueue)
    private let coordinator: NSPersistentStoreCoordinator = NSPersistentStoreCoordinator(managedObjectModel: model())
    private let url: URL
    private let options: [String: Any]

    /// - Parameter isFlushed: Whether saves wait for the disk, as they do by default.
    package init(at url: URL, journal: String, isFlushed: Bool = false) {
        self.url = url
        // The log is moved into the store every other save, so that faults meet that too.
        let pragmas = ["journal_mode": journal, "wal_autocheckpoint": "16", "synchronous": isFlushed ? "full" : "off"]
        options = [NSSQLitePragmasOption: pragmas, NSPersistentHistoryTrackingKey: true]
        context.persistentStoreCoordinator = coordinator
    }

    package func open() throws { try coordinator.addPersistentStore(type: .sqlite, at: url, options: options) }

    package func close() throws { try coordinator.persistentStores.forEach(coordinator.remove) }

    /// Makes the next save, and returns its number.
    @discardableResult package func advance() throws -> Int {
        let number = try prepare()
        try save()
        return number
    }

    func save() throws { try context.performAndWait(context.save) }

    /// Makes the changes of the next save, and returns its number.
    @discardableResult func prepare() throws -> Int {
        try context.performAndWait {
            let book = try all("Book").first ?? insert("Book")
            let number = (book.value(forKey: "number") as? Int ?? 0) + 1
            book.setValue(number, forKey: "number")
            let entries = book.mutableOrderedSetValue(forKey: "entries")
            let entry = insert("Entry")
            entry.setValuesForKeys(["number": number, "text": Self.text(number), "scan": Self.scan(number)])
            if let previous = entries.firstObject as? NSManagedObject {
                previous.setValue(Self.scan(1 - number), forKey: "scan")
                entry.mutableSetValue(forKey: "sources").add(previous)
            }
            entries.insert(entry, at: 0)
            if entries.count > Self.window, let oldest = entries.lastObject as? NSManagedObject {
                context.delete(oldest)
            }
            return number
        }
    }

    /// Checks every value and link, and the history, and returns the number of saves.
    package func check() throws -> Int {
        try context.performAndWait {
            context.reset()
            let books = try all("Book")
            let last = books.first?.value(forKey: "number") as? Int ?? 0
            let numbers = Array((1..<last + 1).suffix(Self.window).reversed())
            let entries = (books.first?.value(forKey: "entries") as? NSOrderedSet)?.array as? [NSManagedObject] ?? []
            func require(_ isRight: Bool, _ subject: String) throws {
                guard isRight else { throw Mismatch("After save \(last), \(subject) is wrong.") }
            }
            try require(books.count == min(last, 1) && all("Entry").count == numbers.count, "the number of objects")
            try require(entries.map { $0.value(forKey: "number") as? Int } == numbers, "the order")
            for (position, (entry, number)) in zip(entries, numbers).enumerated() {
                let sources = entry.value(forKey: "sources") as? Set<NSManagedObject>
                try require(sources == Set(entries.dropFirst(position + 1).prefix(1)), "a link")
                try require(entry.value(forKey: "text") as? String == Self.text(number), "a text")
                let scan = Self.scan(number == last ? number : -number)
                try require(entry.value(forKey: "scan") as? Data == scan, "an external value")
            }
            let request = NSPersistentHistoryChangeRequest.fetchHistory(after: .distantPast)
            request.resultType = .count
            try require((context.execute(request) as? NSPersistentHistoryResult)?.result as? Int == last, "the history")
            return last
        }
    }

    /// Checks that the support folder holds one file for each entry, and nothing else.
    package func checkForLeftovers(after saves: Int) throws {
        let support = url.deletingLastPathComponent()
            .appendingPathComponent(".\(url.deletingPathExtension().lastPathComponent)_SUPPORT").path
        let paths =
            FileManager.default.fileExists(atPath: support)
            ? try FileManager.default.subpathsOfDirectory(atPath: support) : []
        let files = paths.filter { $0 != "_EXTERNAL_DATA" }
        guard files.count == min(saves, Self.window) else { throw Mismatch("After save \(saves), there are \(files).") }
    }

    private func all(_ entity: String) throws -> [NSManagedObject] {
        try context.fetch(NSFetchRequest<NSManagedObject>(entityName: entity))
    }

    private func insert(_ entity: String) -> NSManagedObject {
        NSEntityDescription.insertNewObject(forEntityName: entity, into: context)
    }

    /// Longer than a page.
    private static func text(_ number: Int) -> String { String(repeating: "entry \(number) ", count: 600) }

    private static func scan(_ number: Int) -> Data {
        Data(repeating: UInt8(truncatingIfNeeded: number), count: 140_000) + Data("\(number)".utf8)
    }

    private static func model() -> NSManagedObjectModel {
        let (book, entry) = (NSEntityDescription(), NSEntityDescription())
        (book.name, entry.name) = ("Book", "Entry")
        func add(_ name: String, _ type: NSAttributeDescription.AttributeType, to entity: NSEntityDescription) {
            let attribute = NSAttributeDescription()
            (attribute.name, attribute.type, attribute.isOptional) = (name, type, false)
            attribute.allowsExternalBinaryDataStorage = type == .binaryData
            entity.properties.append(attribute)
        }
        func add(_ name: String, from entity: NSEntityDescription, to destination: NSEntityDescription)
            -> NSRelationshipDescription
        {
            let relationship = NSRelationshipDescription()
            (relationship.name, relationship.destinationEntity, relationship.isOptional) = (name, destination, true)
            (relationship.maxCount, relationship.isOrdered) = (destination === book ? 1 : 0, entity === book)
            entity.properties.append(relationship)
            return relationship
        }
        add("number", .integer64, to: book)
        add("number", .integer64, to: entry)
        add("text", .string, to: entry)
        add("scan", .binaryData, to: entry)
        for (one, other) in [
            (add("entries", from: book, to: entry), add("book", from: entry, to: book)),
            (add("sources", from: entry, to: entry), add("uses", from: entry, to: entry)),
        ] {
            (one.inverseRelationship, other.inverseRelationship) = (other, one)
        }
        let model = NSManagedObjectModel()
        model.entities = [book, entry]
        return model
    }
}
