import CoreData

// With one run of numbers for a whole list, closing a gap would rewrite every row below it. With pages, it rewrites
// part of one page, however long the list is. These are ordinary changes to objects, so they can be undone.
extension Item {
    static let pageSize: Int = 100

    var place: (page: Int64, order: Int16) {
        get { (page, order) }
        set { (page, order) = newValue }
    }

    /// Puts an item at the end of this list, and closes the gap in the list that it leaves.
    func append(_ item: Item) throws {
        try item.leaveList()
        let request = Self.request(isParent, ascending: false)
        request.fetchLimit = 1
        let last = try managedObjectContext?.fetch(request).first?.place ?? (page: 0, order: -1)
        item.place = last.order + 1 < Self.pageSize ? (last.page, last.order + 1) : (last.page + 1, 0)
        item.parent = self
    }

    /// Deletes the item. The model's cascade rule takes its subtree.
    func remove() throws {
        try leaveList()
        managedObjectContext?.delete(self)
    }

    func swapPlaces(with sibling: Item) throws {
        // Two copies of the app may have given out the same number, and swapping those would change nothing.
        if place == sibling.place { try parent?.renumber(page: page) }
        (place, sibling.place) = (sibling.place, place)
    }

    private func leaveList() throws {
        guard let list = parent else { return }
        parent = nil
        try list.renumber(page: page)
    }

    private func renumber(page: Int64) throws {
        let request = Self.request(NSPredicate(format: "parent == %@ AND page == %lld", self, page))
        for (order, item) in zip(Int16(0)..., try managedObjectContext?.fetch(request) ?? []) where item.order != order
        {
            item.order = order
        }
    }
}
