import AppStack
import CoreData
import CoreDataTerminal

/// The employees in their departments. Changes are saved on request, on quitting and on SIGTERM.
final class StaffViewController: ResultsViewController<Employee> {
    private let stack: CoreDataStack
    private var saves: MainObserver?
    /// The stored employees whose changes the last save was to write, with their names.
    private var edits: [(employee: Employee, name: String)] = []

    init(stack: CoreDataStack) {
        self.stack = stack
        super.init(
            title: "Staff", request: Employee.sortedByHeightInSections(), context: stack.mainContext,
            sectionKey: #keyPath(Employee.department.name))
        tableView.placeholder = "No employees"
        saves = MainObserver(CoreDataStack.didSaveNotification, from: stack) { [weak self] _ in
            self?.reportSave()
        }
    }

    override func cell(for employee: Employee) -> TableViewCell {
        let birthday = employee.birthday == nil ? "" : "born \(employee.birthdayText)  "
        return TableViewCell(text: employee.name, detail: "\(birthday)\(employee.height) cm")
    }

    override var keyCommands: [KeyCommand] {
        var commands = [KeyCommand("a", "Add") { try self.edit(nil) }]
        if let employee = rows.selectedObject {
            commands.append(KeyCommand(.enter, "Edit") { try self.edit(employee) })
            commands.append(KeyCommand("d", "Delete") { self.context.delete(employee) })
        }
        if context.hasChanges { commands.append(KeyCommand("s", "Save", action: save)) }
        return commands
    }

    private func save() {
        edits = context.updatedObjects.compactMap { $0 as? Employee }.map { ($0, $0.name) }
        stack.save()
    }

    /// Another copy's deletion beats an edit, and the save succeeds all the same.
    private func reportSave() {
        let lost = edits.filter { $0.employee.managedObjectContext == nil }.map(\.name).sorted().joined(separator: ", ")
        show(message: lost.isEmpty ? "Saved." : "Saved, except for \(lost), whom another copy has deleted.")
    }

    private func edit(_ employee: Employee?) throws {
        do {
            let form = try EmployeeViewController(editing: employee, in: context) { [weak self] in self?.rows.select($0)
            }
            navigationController?.pushViewController(form)
        } catch let error as NSError where error.code == NSManagedObjectReferentialIntegrityError {
            try rows.performFetch()
            throw AppError("Another copy has deleted that employee.")
        }
    }
}
