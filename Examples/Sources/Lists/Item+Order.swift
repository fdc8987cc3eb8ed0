import CoreData

// With one run of numbers for a whole list, closing a gap would rewrite every row below it. With pages, it rewrites
// part of one page, however long the list is. These are ordinary changes to objects, so they can be undone.
extension Item {
    typealias Place = (page: Int64, order: Int16)

    static let pageSize: Int = 100

    var place: Place {
        get { (page, order) }
        set { (page, order) = newValue }
    }

    /// Makes an item at the end of this list.
    func addChild(_ title: String, in context: NSManagedObjectContext) throws -> Item {
        let end = try endOfList()
        let item = Item(context: context)
        (item.title, item.parent, item.place) = (title, self, end)
        return item
    }

    /// Moves the item to the end of a list, and closes the gap that it leaves.
    func move(to list: Item) throws {
        let (oldList, oldPage) = (parent, page)
        (parent, place) = (list, try list.endOfList())
        try oldList?.renumber(page: oldPage)
    }

    /// Numbers the item's siblings as if it had left the list.
    func closeGap() throws { try parent?.renumber(page: page, without: self) }

    func swapPlaces(with sibling: Item) throws {
        // Two copies of the app may have given out the same number, and swapping those would change nothing.
        if place == sibling.place { try parent?.renumber(page: page) }
        (place, sibling.place) = (sibling.place, place)
    }

    private func endOfList() throws -> Place {
        let request = Self.request(isParent, ascending: false)
        request.fetchLimit = 1
        guard let last = try managedObjectContext?.fetch(request).first else { return (0, 0) }
        return last.order < Self.pageSize - 1 ? (last.page, last.order + 1) : (last.page + 1, 0)
    }

    private func renumber(page: Int64, without leaver: Item? = nil) throws {
        let request = Self.request(NSPredicate(format: "parent == %@ AND page == %lld", self, page))
        let items = try managedObjectContext?.fetch(request).filter { $0 != leaver } ?? []
        for (order, item) in zip(Int16(0)..., items) where item.order != order { item.order = order }
    }
}
