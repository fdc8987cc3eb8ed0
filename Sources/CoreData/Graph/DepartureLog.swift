/// Counts the objects that have left a graph, and remembers the last few.
///
/// A loaded to-many can still list such an object, if no inverse has removed it. With this it can look for just the
/// objects that left since it last checked, and need not go through all of its members.
struct DepartureLog {
    private static let capacity: Int = 256

    private(set) var count: Int = 0
    private var recent: [ObjectIdentifier] = []

    mutating func add(_ objects: [NSManagedObject]) {
        count += objects.count
        recent += objects.suffix(Self.capacity).map(ObjectIdentifier.init)
        if objects.count > Self.capacity || recent.count > 2 * Self.capacity {
            recent.removeFirst(recent.count - Self.capacity)
        }
    }

    /// Those that left after `count` had this value. Nil if they are too many to remember.
    func departures(since earlier: Int) -> ArraySlice<ObjectIdentifier>? {
        count - earlier <= recent.count ? recent.suffix(count - earlier) : nil
    }
}
