import CoreData

/// An entry in its parent's list, and the list of its own children.
@objc(Item)
final class Item: NSManagedObject {
    @NSManaged var title: String
    @NSManaged var parent: Item?
    @NSManaged var children: Set<Item>
    /// A list is sorted by `page`, and each page by `order`, which counts from 0 without gaps.
    @NSManaged var page: Int64
    @NSManaged var order: Int16
    /// Only the root has one.
    @NSManaged var rootKey: String?
    /// When the item was put in the `Trash`.
    @NSManaged var discardDate: Date?

    static func request(_ predicate: NSPredicate, ascending: Bool = true) -> NSFetchRequest<Item> {
        let request = NSFetchRequest<Item>(entityName: "Item")
        request.predicate = predicate
        request.sortDescriptors = [
            NSSortDescriptor(keyPath: \Item.page, ascending: ascending),
            NSSortDescriptor(keyPath: \Item.order, ascending: ascending),
        ]
        return request
    }

    /// Finds the root, or makes it.
    static func root(in context: NSManagedObjectContext) throws -> Item {
        if let root = try context.fetch(request(NSPredicate(format: "rootKey == 'root'"))).first { return root }
        let root = Item(context: context)
        root.title = "Lists"
        root.rootKey = "root"
        // The key is unique. If another copy of the app was quicker, the merge policy keeps its root instead.
        try context.save()
        return try self.root(in: context)
    }

    /// Every deletion comes here while the item still has its parent, and what changes here joins its undo step.
    override func prepareForDeletion() {
        super.prepareForDeletion()
        // In a cascade the siblings go too.
        guard parent?.isDeleted == false else { return }
        // This method cannot throw. A gap keeps the order, and the page's next renumbering closes it.
        try? closeGap()
    }

    /// Matches the children.
    var isParent: NSPredicate { NSPredicate(format: "parent == %@", self) }

    /// Unlike `children.count`, it loads no children.
    var childCount: Int { (try? managedObjectContext?.count(for: Self.request(isParent))) ?? 0 }

    /// The items from the root down to this one. Empty if it was deleted, or is cut off from the root.
    var path: [Item] {
        var path: [Item] = []
        for item in sequence(first: self, next: \.parent) {
            guard item.managedObjectContext != nil, !item.isDeleted, !path.contains(item) else { break }
            path.append(item)
            if item.rootKey != nil { return path.reversed() }
        }
        return []
    }
}
