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
        keepsEndOfTitle = true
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

    override func viewWillLayout(textWidth: Int) {
        // A deleted list stays on screen until its prompt has closed.
        if !isPrompting, list.path.isEmpty { Task { followList() } }
    }

    /// An undo or another copy of the app can rename, move or delete the list that is on screen.
    private func followList() {
        guard navigationController?.topViewController === self else { return }
        let path = list.path
        if !path.isEmpty {
            title = path.map(\.title).joined(separator: " › ")
        } else if !isPrompting {
            navigationController?.popViewController()
        }
    }

    private func open(_ item: Item) {
        navigationController?.pushViewController(ListViewController(list: item, outline: outline))
    }

    /// Goes to the list that an item is in, if it is in one, and selects it.
    private func reveal(_ item: Item?) {
        guard let navigation = navigationController, let path = item?.path, !path.isEmpty else { return }
        let lists = navigation.viewControllers.map { ($0 as? ListViewController)?.list }
        let shared = max(1, zip(lists, path.dropLast()).prefix { $0 == $1 }.count)
        for _ in shared..<lists.count { navigation.popViewController() }
        for step in path.dropFirst(shared) {
            let screen = navigation.topViewController as? ListViewController
            screen?.rows.select(step)
            if step != item { screen?.open(step) }
        }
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
            KeyCommand(.enter, "Open") { self.open(item) },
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
        // Escape cancels, so another key has to go back.
        let back = KeyCommand(.left, "Back") { self.navigationController?.popViewController() }
        let cancel = KeyCommand(.escape, "Cancel move") { self.outline.carriedItem = nil }
        return list == outline.root ? [put, cancel] : [put, back, cancel]
    }

    private var undoCommands: [KeyCommand] {
        let manager = outline.undoManager
        let undo = KeyCommand("u", manager.undoMenuItemTitle) { self.reveal(try self.outline.undo()) }
        let redo = KeyCommand("r", manager.redoMenuItemTitle) { self.reveal(try self.outline.redo()) }
        return (manager.canUndo ? [undo] : []) + (manager.canRedo ? [redo] : [])
    }

    private func shift(_ item: Item, by distance: Int) throws {
        guard let row = tableView.indexPathForSelectedRow.map({ $0.row + distance }),
            (0..<tableView.numberOfRows(inSection: 0)).contains(row)
        else { return }
        try outline.swap(item, with: controller.object(at: IndexPath(row: row, section: 0)))
        rows.select(item)
    }
}
