import CoreData

/// Deletes items, and puts off the work for large subtrees.
///
/// A cascade loads every object that it takes, so that it can be undone. A large subtree is only cut off from its list,
/// which changes one row, as does undoing it. A batch request deletes it when the app quits and no undo is left.
final class Trash {
    /// A subtree of up to this many items is deleted at once.
    private static let smallSize: Int = 500
    /// What is this old was left by a copy of the app that did not get to quit.
    private static let abandonedAge: TimeInterval = 30 * 24 * 60 * 60

    private let context: NSManagedObjectContext
    /// They tell this copy's items from those that another copy can still bring back.
    private var discardDates: [Date] = []

    init(context: NSManagedObjectContext) { self.context = context }

    func delete(_ item: Item) throws {
        guard try isLarge(item) else { return context.delete(item) }
        try item.closeGap()
        let now = Date.now
        (item.parent, item.discardDate) = (nil, now)
        discardDates.append(now)
    }

    /// The context must have been saved. The model's cascade rule takes the subtrees.
    func empty() throws {
        let request = NSFetchRequest<any NSFetchRequestResult>(entityName: "Item")
        request.predicate = NSPredicate(
            format: "parent == nil AND (discardDate IN %@ OR discardDate < %@)", discardDates,
            (Date.now - Self.abandonedAge) as NSDate)
        // Asking first needs no write lock, which another copy may hold.
        if try context.count(for: request) > 0 { try context.execute(NSBatchDeleteRequest(fetchRequest: request)) }
    }

    /// Counts a level at a time, and stops as soon as it knows.
    private func isLarge(_ item: Item) throws -> Bool {
        var (level, size) = ([item], 1)
        while !level.isEmpty, size <= Self.smallSize {
            let request = NSFetchRequest<Item>(entityName: "Item")
            request.predicate = NSPredicate(format: "parent IN %@", level)
            request.fetchLimit = Self.smallSize
            level = try context.fetch(request)
            size += level.count
        }
        return size > Self.smallSize
    }
}

extension Item {
    /// Another copy's undo can put a discarded item back in a list, and leave its date.
    var isDiscarded: Bool { parent == nil && discardDate != nil }
}
