import CoreData
import PantryKit
import XCTest

class PantryTestCase: XCTestCase {
    let stack = Stack()

    var context: NSManagedObjectContext { stack.container.viewContext }

    @discardableResult
    func item(_ name: String) -> Item {
        let item = Item(context: context)
        item.name = name
        return item
    }

    /// Saves, and forgets every object.
    func reload() throws {
        try context.save()
        context.reset()
    }

    func names(sortedBy descriptor: NSSortDescriptor = Queries.byName, where predicate: NSPredicate? = nil) throws
        -> [String]
    {
        let request = Item.fetchRequest()
        request.sortDescriptors = [descriptor]
        request.predicate = predicate
        return try context.fetch(request).map(\.name)
    }
}
