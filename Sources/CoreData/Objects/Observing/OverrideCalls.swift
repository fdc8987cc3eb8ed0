/// Makes a setter call its object's overrides of `willChangeValue(forKey:)` and `didChangeValue(forKey:)`.
///
/// The calls come in pairs, once for each key and edit, and the second comes when both ends of a link agree. The
/// setter does its own tracking, so `NSManagedObject`'s versions of the methods do nothing inside these calls.
final class OverrideCalls {
    private weak var object: NSManagedObject?
    /// The keys whose second call is still to come.
    private var openKeys: [String] = []
    /// The key whose override is running.
    private(set) var currentKey: String?
    /// The key that the app is setting through a primitive accessor, between calls of its own.
    var primitiveKey: String?

    var isDue: Bool { !openKeys.isEmpty }

    func willSet(_ key: String, of object: NSManagedObject) {
        guard key != primitiveKey, !openKeys.contains(key) else { return }
        self.object = object
        openKeys.append(key)
        // The override may use other setters or fetch. Neither must tell observers of a link that is half made.
        let call = { DueWatchers.of(object.graph).holding { self.calling(key, object.willChangeValue) } }
        if let events = object.graph?.events { events.holdingPosts(true, call) } else { call() }
    }

    func finish() {
        while let key = openKeys.popLast(), let object { calling(key, object.didChangeValue) }
    }

    private func calling(_ key: String, _ method: (String) -> Void) {
        let outer = exchange(&currentKey, with: key)
        method(key)
        currentKey = outer
    }
}
