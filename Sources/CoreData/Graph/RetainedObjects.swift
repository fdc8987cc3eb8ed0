/// Keeps a graph's objects in memory, for `retainsRegisteredObjects`.
struct RetainedObjects {
    private var objects: [NSManagedObject]
    private var goneCount: Int = 0

    init(_ objects: [NSManagedObject]) { self.objects = objects }

    mutating func add(_ object: NSManagedObject) { objects.append(object) }

    /// Finding the objects that are gone takes a pass, which waits until they are half of the list.
    ///
    /// - Returns: The former list, for the caller to release. Deinitializers are the app's code.
    mutating func noteDepartures(_ count: Int) -> [NSManagedObject] {
        goneCount += count
        guard 2 * goneCount >= objects.count else { return [] }
        goneCount = 0
        let kept = objects.filter { !$0.state.isGone }
        return exchange(&objects, with: kept)
    }
}
