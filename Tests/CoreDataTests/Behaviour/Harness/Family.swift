import CoreData

extension NSManagedObjectContext {
    /// This context and its ancestors, nearest first.
    var levels: [NSManagedObjectContext] { Array(sequence(first: self, next: \.parent)) }
    /// Runs the body on the queue of a new child.
    @discardableResult
    func withChild<Result>(_ body: (NSManagedObjectContext) throws -> Result) rethrows -> Result {
        let child = makeChild()
        return try child.performAndWait { try body(child) }
    }

    func makeChild(_ type: ConcurrencyType = .privateQueue) -> NSManagedObjectContext {
        let child = NSManagedObjectContext(type)
        child.parent = self
        return child
    }

    /// Saves this context and then each ancestor.
    func saveThrough() throws {
        for level in levels { try level.performAndWait { try level.save() } }
    }
}
