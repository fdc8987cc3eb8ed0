import Foundation

/// Which models to fetch, and in what order.
///
/// Unchecked because key paths are immutable.
public struct FetchDescriptor<T: PersistentModel>: @unchecked Sendable {
    /// Nil for all. What the store cannot answer of it is answered in memory.
    public var predicate: Predicate<T>?
    /// Strings with no comparator sort as in the Finder. Ties come oldest first.
    public var sortBy: [SortDescriptor<T>]
    /// Nil or 0 for no limit.
    public var fetchLimit: Int?
    /// How many results to skip.
    public var fetchOffset: Int?
    /// Whether unsaved changes count.
    public var includePendingChanges: Bool = true
    /// The properties that will be read. A row is always loaded whole, which has them.
    public var propertiesToFetch: [PartialKeyPath<T>] = []
    /// The relationships to load for all results at once.
    public var relationshipKeyPathsForPrefetching: [PartialKeyPath<T>] = []

    /// With no arguments, all models of the class and its subclasses.
    public init(predicate: Predicate<T>? = nil, sortBy: [SortDescriptor<T>] = []) {
        (self.predicate, self.sortBy) = (predicate, sortBy)
    }
}

/// Results whose values are loaded a batch at a time, as they are read.
public struct FetchResultsCollection<Element>: RandomAccessCollection {
    /// The number of results.
    public let endIndex: Int
    let element: (Int) -> Element

    /// Zero.
    public var startIndex: Int { 0 }

    /// The result at a position.
    public subscript(position: Int) -> Element { element(position) }
}
