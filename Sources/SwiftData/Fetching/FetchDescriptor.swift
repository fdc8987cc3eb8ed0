import Foundation

/// Describes a search for models of one class and its subclasses: which to fetch, in what order, and how many.
///
/// Pass it to a model context's `fetch(_:)`, `fetchCount(_:)` or `fetchIdentifiers(_:)`. The results reflect the
/// context's unsaved changes, unless you turn off `includePendingChanges`.
///
/// ```swift
/// var descriptor = FetchDescriptor<Book>(
///     predicate: #Predicate { $0.year > 1815 && $0.author?.name == "Jane Austen" },
///     sortBy: [SortDescriptor(\.year, order: .reverse)])
/// descriptor.fetchLimit = 20
/// let books = try context.fetch(descriptor)
/// ```
///
/// The store runs as much of the predicate and the sort as it can. The rest, such as a test of a computed property,
/// runs on the models in memory, which is slower but is not an error.
///
/// You can pass a descriptor between threads and actors. It is `@unchecked Sendable` because its key paths are
/// immutable. The fetched models belong to the thread or actor that uses their context.
///
/// A fetch throws if the class is not in the container's schema, if the limit or the offset is negative, or if the
/// store cannot be read. It also passes on an error from the predicate, except that force-unwrapping nil only fails to
/// match.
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
