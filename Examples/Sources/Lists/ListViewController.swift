import AppStack
import CoreData
import CoreDataTerminal

/// The children of one item.
final class ListViewController: ResultsViewController<Item> {
    private let list: Item
    private let outline: Outline
    private var changes: MainObserver?

    init(list: Item, outline: Outline) {
        self.list = list
        self.outline = outline
        let request = Item.request(list.isParent)
        request.fetchBatchSize = 50
        super.init(title: list.title, request: request, context: outline.context)
        tableView.placeholder = "No items"
    }

    override func cell(for item: Item) -> TableViewCell {
        let count = item.childCount
        guard count > 0 else { return TableViewCell(text: item.title) }
        return TableViewCell(text: item.title, detail: String(count), accessory: .disclosureIndicator)
    }

    override func viewWillAppear() throws {
        try super.viewWillAppear()
        changes = MainObserver(.NSManagedObjectContextObjectsDidChange, from: context) { [weak self] _ in
            // Later, so that no screen is popped in the middle of a table update.
            Task { self?.followList() }
        }
        followList()
    }

    override func viewDidDisappear() {
        super.viewDidDisappear()
        changes = nil
    }

    /// An undo or another copy of the app can rename, move or delete the list that is on screen.
    private func followList() {
        guard navigationController?.topViewController === self else { return }
        let path = list.path
        title = path.map(\.title).joined(separator: " › ")
        if path.isEmpty { navigationController?.popViewController() }
    }

    // MARK: Commands

    override var keyCommands: [KeyCommand] {
        let add = KeyCommand("a", "Add") {
            self.prompt("New item") { self.rows.select(try self.outline.add($0, to: self.list)) }
        }
        return [add] + (rows.selectedObject.map(commands) ?? []) + moveCommands + undoCommands
    }

    private func commands(for item: Item) -> [KeyCommand] {
        [
            KeyCommand(.enter, "Open") {
                self.navigationController?.pushViewController(ListViewController(list: item, outline: self.outline))
            },
            KeyCommand("e", "Rename") {
                self.prompt("Name", text: item.title) { try self.outline.rename(item, to: $0) }
            },
            KeyCommand("d", "Delete") { try self.outline.delete(item) },
            KeyCommand("-", "Raise") { try self.shift(item, by: -1) },
            KeyCommand("+", "Lower") { try self.shift(item, by: 1) },
            KeyCommand("m", "Move") {
                self.outline.carriedItem = item
                self.show(message: "Go to the list that it belongs in, and press p.")
            },
        ]
    }

    private var moveCommands: [KeyCommand] {
        guard let item = outline.carriedItem, !item.path.isEmpty else { return [] }
        let put = KeyCommand("p", "Put \"\(item.title)\" here") {
            try self.outline.move(item, to: self.list)
            self.rows.select(item)
        }
        return [put]
    }

    private var undoCommands: [KeyCommand] {
        let manager = outline.undoManager
        return (manager.canUndo ? [KeyCommand("u", manager.undoMenuItemTitle, action: outline.undo)] : [])
            + (manager.canRedo ? [KeyCommand("r", manager.redoMenuItemTitle, action: outline.redo)] : [])
    }

    private func shift(_ item: Item, by distance: Int) throws {
        guard let row = tableView.indexPathForSelectedRow.map({ $0.row + distance }),
            (0..<tableView.numberOfRows(inSection: 0)).contains(row)
        else { return }
        try outline.swap(item, with: controller.object(at: IndexPath(row: row, section: 0)))
        rows.select(item)
    }
}
