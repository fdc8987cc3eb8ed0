/// A request that `NSManagedObjectContext.execute(_:)` can run.
protocol ExecutableRequest {
    func run(in context: NSManagedObjectContext) throws -> NSPersistentStoreResult
    /// What the coordinator's `execute(_:with:)` returns.
    func storeResult(in context: NSManagedObjectContext) throws -> Any
}

extension ExecutableRequest {
    func storeResult(in context: NSManagedObjectContext) throws -> Any { try run(in: context) }
}
