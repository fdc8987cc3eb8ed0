import CoreData

/// From version 4 to 5: joins the departments that have the same name, which the new constraint would refuse.
final class UniqueDepartmentPolicy: NSEntityMigrationPolicy {
    private var departments: [String: NSManagedObject] = [:]

    override func createDestinationInstances(
        forSource source: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        let name = source.value(forKey: "name") as? String ?? ""
        if let first = departments[name] {
            // The manager makes the links later, by these associations. So the duplicate's employees go to the first.
            manager.associate(sourceInstance: source, withDestinationInstance: first, for: mapping)
        } else {
            try super.createDestinationInstances(forSource: source, in: mapping, manager: manager)
            departments[name] =
                manager.destinationInstances(forEntityMappingName: mapping.name, sourceInstances: [source]).first
        }
    }
}
