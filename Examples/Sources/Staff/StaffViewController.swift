import AppStack
import CoreData
import CoreDataTerminal

/// The employees in their departments. Changes are saved on request, on quitting and on SIGTERM.
final class StaffViewController: ResultsViewController<Employee> {
    private let stack: CoreDataStack
    private var saves: MainObserver?

    init(stack: CoreDataStack) {
        self.stack = stack
        super.init(
            title: "Staff", request: Employee.sortedByHeightInSections(), context: stack.mainContext,
            sectionKey: #keyPath(Employee.department.name))
        tableView.placeholder = "No employees"
        saves = MainObserver(CoreDataStack.didSaveNotification, from: stack) { [weak self] _ in
            self?.show(message: "Saved.")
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
        if context.hasChanges { commands.append(KeyCommand("s", "Save", action: stack.save)) }
        return commands
    }

    private func edit(_ employee: Employee?) throws {
        let form = try EmployeeViewController(editing: employee, in: context) { [weak self] in self?.rows.select($0) }
        navigationController?.pushViewController(form)
    }
}
