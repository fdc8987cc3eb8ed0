import CoreData

extension Item {
    /// Adds a list of numbered items, for trying the app with many rows.
    func addSample(count: Int, in background: NSManagedObjectContext) throws {
        try background.performAndWait { [objectID] in
            guard let parent = try background.existingObject(with: objectID) as? Item else { return }
            let list = try parent.addChild("Sample", in: background)
            for index in 0..<count {
                let item = Item(context: background)
                item.title = "Item \(index + 1)"
                item.parent = list
                item.place = (Int64(index / Self.pageSize), Int16(index % Self.pageSize))
            }
            try background.save()
        }
    }
}
