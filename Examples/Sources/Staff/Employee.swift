import CoreData

@objc(Employee)
final class Employee: NSManagedObject {
    @NSManaged var name: String
    /// In centimetres.
    @NSManaged var height: Int16
    /// The start of the day in UTC, so that it is the same day in every time zone.
    @NSManaged var birthday: Date?
    @NSManaged var department: Department?

    static let dayFormat: Date.ISO8601FormatStyle = .iso8601.year().month().day()

    /// The first sort descriptor keeps each section together, and puts "Bay 2" before "bay 10" and "Étage" before "Yard".
    static func sortedByHeightInSections() -> NSFetchRequest<Employee> {
        let request = NSFetchRequest<Employee>(entityName: "Employee")
        request.sortDescriptors = [
            NSSortDescriptor(
                key: #keyPath(Employee.department.name), ascending: true,
                selector: #selector(NSString.localizedStandardCompare(_:))),
            NSSortDescriptor(keyPath: \Employee.height, ascending: true),
        ]
        return request
    }

    /// Makes the department if it is new. An empty name stands for none.
    func move(toDepartmentNamed name: String) throws {
        guard let context = managedObjectContext else { return }
        department = name.isEmpty ? nil : try Department.named(name, in: context)
    }

    var birthdayText: String { birthday.map(Self.dayFormat.format) ?? "" }
}
