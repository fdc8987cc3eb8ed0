import CoreData

/// A process that works on a store of `Album` or a `Ledger`, for tests that kill it or run it beside others.
///
/// Its arguments are the store, the journal mode, and the things to do in turn. It prints the code of an error.
@main package struct Probe {
    package static let name: String = "OpenCoreDataMigrationProbe"

    private let url: URL
    private let journal: String
    private let context: NSManagedObjectContext = NSManagedObjectContext(.privateQueue)

    package static func main() {
        let arguments = CommandLine.arguments
        let probe = Probe(url: URL(fileURLWithPath: arguments[1]), journal: arguments[2])
        do {
            try arguments.dropFirst(3).forEach(probe.perform)
        } catch {
            say("error \((error as NSError).code) \(error.localizedDescription)")
            exit(1)
        }
    }

    static func say(_ line: String) { FileHandle.standardOutput.write(Data("\(line)\n".utf8)) }

    private var options: [String: Any] { [NSSQLitePragmasOption: ["journal_mode": journal]] }

    private func perform(_ action: String) throws {
        let ledger = LedgerActions(url: url, journal: journal)
        let words = action.split(separator: "=").map(String.init)
        switch (words[0], words.last.flatMap(Fault.init), words.last.flatMap { Int($0) }) {
        case ("saveForever", _, _): try ledger.saveForever()
        case ("killSaveAt", _, let point?): try ledger.saveAndClose(killedAt: point)
        case ("failSaves", let fault?, _): try ledger.failEachWriteOfSave(with: fault)
        case ("failCreations", let fault?, _): try ledger.failEachWriteOfCreation(with: fault)
        case ("failCopies", let fault?, _): try ledger.failEachWriteOfCopy(with: fault)
        default: try performOnAlbum(action)
        }
    }

    private func performOnAlbum(_ action: String) throws {
        switch action {
        case "migrate": try Album.versions().migrateStore(at: url, options: options)
        case "hold": try migrateAfterWaiting()
        case "wait": _ = readLine()
        case "save": try context.performAndWait(save)
        case "open1", "open2", "open4": try open(Album.model(Int(action.suffix(1)) ?? 0))
        default: Self.say(action)
        }
    }

    /// Waits once it has the store's lock, before the first step.
    private func migrateAfterWaiting() throws {
        var hasWaited = false
        try Album.versions().migrateStore(at: url, options: options) { _ in
            guard !hasWaited else { return }
            hasWaited = true
            Self.say("holding")
            _ = readLine()
        }
    }

    private func open(_ model: NSManagedObjectModel) throws {
        let automatic = [
            NSMigratePersistentStoresAutomaticallyOption: true, NSInferMappingModelAutomaticallyOption: true,
        ]
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        try coordinator.addPersistentStore(type: .sqlite, at: url, options: options.merging(automatic) { $1 })
        context.persistentStoreCoordinator = coordinator
    }

    /// Adds a photo, and from the second version on counts a view of the one titled "small".
    private func save() throws {
        let photo = NSEntityDescription.insertNewObject(forEntityName: "Photo", into: context)
        if photo.entity.attributesByName["title"] != nil {
            let request = NSFetchRequest<NSManagedObject>(entityName: "Photo")
            request.predicate = NSPredicate(format: "title == 'small'")
            for shared in try context.fetch(request) {
                shared.setValue((shared.value(forKey: "views") as? Int ?? 0) + 1, forKey: "views")
            }
        }
        do {
            try context.save()
        } catch let error as NSError where error.code == NSManagedObjectMergeError {
            context.reset()
            try save()
        }
    }
}
