import AppStack
import CoreData
import CoreDataTerminal

/// A form for one employee. It edits a draft in a child context, so cancelling is only a matter of dropping that.
final class EmployeeViewController: TableViewController, TableViewDataSource {
    private let draftContext: NSManagedObjectContext = NSManagedObjectContext(.mainQueue)
    private let draft: Employee
    private let firstTexts: [String]
    private let completion: (Employee) -> Void

    /// - Parameters:
    ///   - employee: Nil for a new one.
    ///   - context: The context that gets the changes.
    ///   - completion: Called with that context's employee, once the form has closed.
    init(editing employee: Employee?, in context: NSManagedObjectContext, completion: @escaping (Employee) -> Void)
        throws
    {
        draftContext.parent = context
        let existing = try employee.map { [draftContext] in try draftContext.existingObject(with: $0.objectID) }
        draft = existing as? Employee ?? Employee(context: draftContext)
        firstTexts = Field.texts(in: draft)
        self.completion = completion
        super.init(title: employee?.name ?? "New employee")
        tableView.dataSource = self
    }

    func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int { Field.allCases.count }

    func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell {
        let field = Field.allCases[indexPath.row]
        return TableViewCell(text: field.rawValue, detail: field.text(in: draft))
    }

    /// The context's `hasChanges` would also count a new employee in whom nothing has been entered.
    override var questionBeforeLeaving: String? {
        Field.texts(in: draft) == firstTexts ? nil : "Discard the changes in this form?"
    }

    override var keyCommands: [KeyCommand] {
        let field = Field.allCases[tableView.indexPathForSelectedRow?.row ?? 0]
        return [
            KeyCommand(.enter, "Change") {
                self.prompt(field.rawValue, text: field.text(in: self.draft)) { try field.set($0, in: self.draft) }
            },
            KeyCommand("o", "OK", action: accept),
        ]
    }

    private func accept() throws {
        draft.name = try draft.name.asName()
        try draftContext.save()
        navigationController?.popViewController()
        if let employee = draftContext.parent?.object(with: draft.objectID) as? Employee { completion(employee) }
    }
}
