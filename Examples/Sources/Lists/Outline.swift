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
    private let follower: HistoryFollower

    init(stack: CoreDataStack) throws {
        self.stack = stack
        context = stack.mainContext
        trash = Trash(context: context)
        // Before anything is read, so that no change can come between the reading and the following.
        follower = try HistoryFollower(context: context)
        root = try Item.root(in: context)
        context.undoManager = undoManager
    }

    func add(_ title: String, to list: Item) throws -> Item {
        let item = try list.addChild(title.asName(), in: context)
        finish("add", item.title)
        return item
    }

    func rename(_ item: Item, to title: String) throws {
        guard !item.path.isEmpty else { throw AppError("The item has been deleted.") }
        let oldTitle = item.title
        item.title = try title.asName()
        finish("rename", oldTitle)
    }

    func swap(_ item: Item, with sibling: Item) throws {
        try item.swapPlaces(with: sibling)
        finish("reorder", item.title)
    }

    func move(_ item: Item, to list: Item) throws {
        guard !list.path.contains(item) else { throw AppError("An item cannot be moved into itself.") }
        try item.move(to: list)
        carriedItem = nil
        finish("move", item.title)
    }

    func delete(_ item: Item) throws {
        try item.remove(using: trash)
        finish("delete", item.title)
    }

    func undo() throws { try replay(undoManager.undo, otherwise: undoManager.redo) }

    func redo() throws { try replay(undoManager.redo, otherwise: undoManager.undo) }

    private func finish(_ verb: String, _ title: String) {
        undoManager.setActionName("\(verb) item \"\(title)\"")
        stack.save()
    }

    /// After another copy's edits, an old step could put an item into a deleted list, or into its own subtree.
    private func replay(_ step: () -> Void, otherwise takeBack: () -> Void) throws {
        step()
        let changed = context.insertedObjects.union(context.updatedObjects).compactMap { $0 as? Item }
        guard changed.allSatisfy({ $0.isDiscarded || !$0.path.isEmpty }) else {
            takeBack()
            throw AppError("That step no longer fits, because another copy of Lists has changed these lists.")
        }
        stack.save()
    }
}
