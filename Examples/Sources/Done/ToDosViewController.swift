import AppStack
import CoreData
import CoreDataTerminal

final class ToDosViewController: ResultsViewController<ToDo> {
    private let stack: CoreDataStack

    init(stack: CoreDataStack) {
        self.stack = stack
        super.init(title: "Done", request: ToDo.sortedByCreation(), context: stack.mainContext)
        tableView.placeholder = "Nothing to do"
    }

    override func cell(for toDo: ToDo) -> TableViewCell {
        TableViewCell(
            text: toDo.name, detail: toDo.createdAt.formatted(date: .abbreviated, time: .omitted),
            accessory: toDo.isDone ? .checkmark : .none)
    }

    override var keyCommands: [KeyCommand] {
        let add = KeyCommand("a", "Add") { self.prompt("New to-do", completion: self.add) }
        guard let toDo = rows.selectedObject else { return [add] }
        return [
            add,
            KeyCommand(" ", toDo.isDone ? "Untick" : "Tick") {
                toDo.isDone.toggle()
                self.stack.save()
            },
            KeyCommand("e", "Edit") { self.prompt("Name", text: toDo.name) { try self.rename(toDo, to: $0) } },
            KeyCommand("d", "Delete") {
                self.context.delete(toDo)
                self.stack.save()
            },
        ]
    }

    private func add(_ text: String) throws {
        let name = try text.asName()
        let toDo = ToDo(context: context)
        toDo.name = name
        stack.save()
        rows.select(toDo)
    }

    private func rename(_ toDo: ToDo, to text: String) throws {
        // If another copy has deleted it while the prompt was open, a new to-do keeps what was typed.
        guard toDo.managedObjectContext != nil, !toDo.isDeleted else { return try add(text) }
        toDo.name = try text.asName()
        stack.save()
    }
}
