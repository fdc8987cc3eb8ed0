import CoreData

/// A store as the first release of Staff would have left it, for watching the migration. The user's own is not touched.
enum MigrationTrial {
    /// Writes the store anew, and returns its folder.
    static func prepare() throws -> URL {
        let folder = NSPersistentContainer.defaultDirectoryURL().appendingPathComponent("Trial")
        if FileManager.default.fileExists(atPath: folder.path) { try FileManager.default.removeItem(at: folder) }
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)

        let model = try ModelVersions(named: "Staff").model(named: "Staff")
        // The app's classes fit only the current version.
        for entity in model.entities { entity.managedObjectClassName = nil }
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        let store = try coordinator.addPersistentStore(type: .sqlite, at: folder.appendingPathComponent("Staff.sqlite"))
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        try context.performAndWait {
            for (name, height, birthday) in [("Ada", 165, "1985-12-10"), ("Émile", 178, "1990-04-02")] {
                let person = NSEntityDescription.insertNewObject(forEntityName: "Person", into: context)
                let day = try Employee.dayFormat.parse(birthday)
                person.setValuesForKeys(["name": name, "height": height, "birthday": day])
            }
            try context.save()
        }
        try coordinator.remove(store)
        return folder
    }

    static func report(on plan: MigrationPlan) -> String {
        let steps = plan.steps.map { step in
            let way = step.mappingNames.first.map { "with the mapping \($0)" } ?? "inferred"
            return "  \(step.sourceVersion) to \(step.destinationVersion), \(way)"
        }
        return (["Migrated a sample store of version 1:"] + steps).joined(separator: "\n")
    }
}
