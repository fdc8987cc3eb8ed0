import CoreData
import Foundation
import Testing

@Suite struct StaffMigrationTests {
    private let versions: ModelVersions

    init() throws { versions = try ModelVersions(named: "Staff") }

    @Test func version2PutsEverybodyInTheGeneralSection() throws {
        let context = try versions.rehearse(from: "Staff", to: "Staff 2") { $0.add("Person", ["name": "Welder"]) }
        #expect(try context.rows(of: "Person", "name", "sectionName") == ["Welder General"])
    }

    @Test func version3RenamesTheEntity() throws {
        let context = try versions.rehearse(from: "Staff 2", to: "Staff 3") {
            $0.add("Person", ["name": "Welder", "height": 185, "sectionName": "Yard"])
        }
        #expect(try context.rows(of: "Employee", "name", "height", "sectionName") == ["Welder 185 Yard"])
    }

    @Test func version4TurnsSectionsIntoDepartments() throws {
        let context = try versions.rehearse(from: "Staff 3", to: "Staff 4") { old in
            for (name, section) in ["Welder": "Yard", "Rigger": "Yard", "Clerk": "Office", "Trainee": "General"] {
                old.add("Employee", ["name": name, "height": 160, "sectionName": section])
            }
        }
        #expect(
            try context.rows(of: "Employee", "name", "height", "department.name") == [
                "Clerk 160 Office", "Rigger 160 Yard", "Trainee 160 nil", "Welder 160 Yard",
            ])
        #expect(try context.rows(of: "Department", "name", "employees.@count") == ["Office 1", "Yard 2"])
    }

    @Test func version5JoinsDepartmentsOfOneName() throws {
        let context = try versions.rehearse(from: "Staff 4") { old in
            let departments = [
                ("Yard", ["Welder", "Rigger"]), ("Office", ["Clerk"]), ("Yard", ["Painter"]), ("Yard", []),
            ]
            for (name, members) in departments {
                let department = old.add("Department", ["name": name])
                for member in members {
                    old.add("Employee", ["name": member, "height": 160, "department": department])
                }
            }
            old.add("Employee", ["name": "Trainee", "birthday": Date(timeIntervalSince1970: 0)])
        }
        #expect(
            try context.rows(of: "Employee", "name", "height", "birthday", "department.name") == [
                "Clerk 160 nil Office", "Painter 160 nil Yard", "Rigger 160 nil Yard",
                "Trainee 170 1970-01-01 00:00:00 +0000 nil", "Welder 160 nil Yard",
            ])
        #expect(try context.rows(of: "Department", "name", "employees.@count") == ["Office 1", "Yard 3"])
    }

    @Test func triesTheMigrationOnAStoreOfItsOwn() async throws {
        let app = try App("Staff")
        for _ in 1...2 {
            let staff = try app.start("--try-migration")
            try await staff.wait(for: "Staff 4 to Staff 5, with the mapping Staff4To5")
            try await staff.wait(forRows: "> Ada born 1985-12-10 165 cm", "Émile born 1990-04-02 178 cm")
            try staff.type("d")
            try await staff.quit()
        }
        #expect(!FileManager.default.fileExists(atPath: app.store.path))
    }

    @Test func startsOnAStoreOfVersion1() async throws {
        let app = try appWithFirstVersion()
        let staff = try await app.open()
        try await staff.wait(forRows: "> Rigger 160 cm", "Welder born 1970-01-01 185 cm")
        try await staff.quit()
        #expect(try versions.plan(forStoreAt: app.store).steps.isEmpty)
    }

    @Test func keepsAStoreThatItCannotMigrate() async throws {
        let app = try appWithFirstVersion()
        // Only a mapping validates objects, so the two inferred steps before it have to be undone.
        try await app.sql("UPDATE ZPERSON SET ZNAME = '' WHERE ZHEIGHT = 160")
        let before = try Data(contentsOf: app.store)
        let staff = try app.start()
        #expect(try await staff.waitForExit() == 1)
        #expect(try staff.lines().joined().contains("so it was left as it is"))
        #expect(try Data(contentsOf: app.store) == before)
    }

    private func appWithFirstVersion() throws -> App {
        let app = try App("Staff")
        try FileManager.default.createDirectory(
            at: app.store.deletingLastPathComponent(), withIntermediateDirectories: true)
        let model = try versions.model(named: "Staff")
        for entity in model.entities { entity.managedObjectClassName = nil }
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        let store = try coordinator.addPersistentStore(type: .sqlite, at: app.store)
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        try context.performAndWait {
            context.add("Person", ["name": "Welder", "height": 185, "birthday": Date(timeIntervalSince1970: 0)])
            context.add("Person", ["name": "Rigger", "height": 160])
            try context.save()
        }
        try coordinator.remove(store)
        return app
    }
}

extension NSManagedObjectContext {
    @discardableResult
    fileprivate func add(_ entity: String, _ values: [String: Any]) -> NSManagedObject {
        let object = NSEntityDescription.insertNewObject(forEntityName: entity, into: self)
        for (key, value) in values { object.setValue(value, forKey: key) }
        return object
    }

    /// A line of values for each object, sorted.
    fileprivate func rows(of entity: String, _ keyPaths: String...) throws -> [String] {
        try performAndWait {
            try fetch(NSFetchRequest<NSManagedObject>(entityName: entity)).map { object in
                keyPaths.map { "\(object.value(forKeyPath: $0) ?? "nil")" }.joined(separator: " ")
            }.sorted()
        }
    }
}
