import AppStack
import CoreData

/// The tree of items, and the edits that the screens make to it. Each edit is one named undo step, and is saved at once.
@MainActor
final class Outline {
    let context: NSManagedObjectContext
    let undoManager: UndoManager = UndoManager()
    let root: Item
    let trash: Trash
    /// The item that was picked up to be moved to another list.
    var carriedItem: Item?

    private let stack: CoreDataStack
    /// The item of the step that was last undone or redone.
    private var replayedItem: Item?

    init(stack: CoreDataStack) throws {
        self.stack = stack
        context = stack.mainContext
        trash = Trash(context: context)
        root = try Item.root(in: context)
        context.undoManager = undoManager
    }

    func add(_ title: String, to list: Item) throws -> Item {
        guard !list.path.isEmpty else { throw AppError("The list has been deleted.") }
        let item = try list.addChild(title.asName(), in: context)
        finish("add", item)
        return item
    }

    func rename(_ item: Item, to title: String) throws {
        guard !item.path.isEmpty else { throw AppError("The item has been deleted.") }
        let (oldTitle, newTitle) = (item.title, try title.asName())
        guard newTitle != oldTitle else { return }
        item.title = newTitle
        finish("rename", item, title: oldTitle)
    }

    func swap(_ item: Item, with sibling: Item) throws {
        try item.swapPlaces(with: sibling)
        finish("reorder", item)
    }

    func move(_ item: Item, to list: Item) throws {
        guard !list.path.contains(item) else { throw AppError("An item cannot be moved into itself.") }
        try item.move(to: list)
        carriedItem = nil
        finish("move", item)
    }

    func delete(_ item: Item) throws {
        try trash.delete(item)
        finish("delete", item)
    }

    /// Returns the item that the step is about, as `redo()` does.
    func undo() throws -> Item? { try replay(undoManager.undo, otherwise: undoManager.redo) }

    func redo() throws -> Item? { try replay(undoManager.redo, otherwise: undoManager.undo) }

    private func finish(_ verb: String, _ item: Item, title: String? = nil) {
        remember(item)
        undoManager.setActionName("\(verb) item \"\(title ?? item.title)\"")
        stack.save()
    }

    /// Adds an action to the step, beside the context's own. It registers itself again, and so serves the redo too.
    private func remember(_ item: Item) {
        undoManager.registerUndo(withTarget: self) { outline in
            outline.replayedItem = item
            outline.remember(item)
        }
    }

    /// After another copy's edits, an old step could put an item into a deleted list, or into its own subtree.
    private func replay(_ step: () -> Void, otherwise takeBack: () -> Void) throws -> Item? {
        defer { replayedItem = nil }
        step()
        let changed = context.insertedObjects.union(context.updatedObjects).compactMap { $0 as? Item }
        guard changed.allSatisfy({ $0.isDiscarded || !$0.path.isEmpty }) else {
            takeBack()
            throw AppError("That step no longer fits, because another copy of Lists has changed these lists.")
        }
        stack.save()
        return replayedItem
    }
}
