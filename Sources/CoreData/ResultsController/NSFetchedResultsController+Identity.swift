// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

// A delegate is given its controller under another result type, which must still count as the same one. A single
// overload for optionals would lose to the standard library's.

public func === <A, B>(left: NSFetchedResultsController<A>, right: NSFetchedResultsController<B>) -> Bool {
    left.core === right.core
}

public func === <A, B>(left: NSFetchedResultsController<A>, right: NSFetchedResultsController<B>?) -> Bool {
    left.core === right?.core
}

public func === <A, B>(left: NSFetchedResultsController<A>?, right: NSFetchedResultsController<B>) -> Bool {
    left?.core === right.core
}

public func !== <A, B>(left: NSFetchedResultsController<A>, right: NSFetchedResultsController<B>) -> Bool {
    left.core !== right.core
}

public func !== <A, B>(left: NSFetchedResultsController<A>, right: NSFetchedResultsController<B>?) -> Bool {
    left.core !== right?.core
}

public func !== <A, B>(left: NSFetchedResultsController<A>?, right: NSFetchedResultsController<B>) -> Bool {
    left?.core !== right.core
}
