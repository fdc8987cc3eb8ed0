extension NSManagedObjectContext {
    final func withoutUndo<Result>(_ body: () throws -> Result) rethrows -> Result { try body() }
}
