import CoreData

@objc(Department)
final class Department: NSManagedObject {
    @NSManaged var name: String
    @NSManaged var employees: Set<Employee>

    /// Finds it, or else makes it. If another copy of the app does the same, the constraint on `name` joins the two.
    static func named(_ name: String, in context: NSManagedObjectContext) throws -> Department {
        let request = NSFetchRequest<Department>(entityName: "Department")
        request.predicate = NSPredicate(format: "name == %@", name)
        if let found = try context.fetch(request).first { return found }
        let department = Department(context: context)
        department.name = name
        return department
    }

    /// A department ends when its last employee leaves.
    override func willSave() {
        super.willSave()
        if !isDeleted, employees.isEmpty { managedObjectContext?.delete(self) }
    }
}
