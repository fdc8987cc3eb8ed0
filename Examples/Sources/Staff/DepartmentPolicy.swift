import CoreData

/// From version 3 to 4: makes one department for each section name, and puts the employees in it.
///
/// The mapping's filter keeps those in "General" from it. That was the default, so nobody had placed them.
final class DepartmentPolicy: NSEntityMigrationPolicy {
    /// The objects of a migration are plain `NSManagedObject`s, since the app's classes fit only one version.
    private var departments: [String: NSManagedObject] = [:]

    override func createDestinationInstances(
        forSource source: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        try super.createDestinationInstances(forSource: source, in: mapping, manager: manager)
        guard let name = source.value(forKey: "sectionName") as? String else { return }
        for employee in manager.destinationInstances(forEntityMappingName: mapping.name, sourceInstances: [source]) {
            employee.setValue(department(named: name, in: manager.destinationContext), forKey: "department")
        }
    }

    private func department(named name: String, in context: NSManagedObjectContext) -> NSManagedObject {
        if let known = departments[name] { return known }
        let department = NSEntityDescription.insertNewObject(forEntityName: "Department", into: context)
        department.setValue(name, forKey: "name")
        departments[name] = department
        return department
    }
}
