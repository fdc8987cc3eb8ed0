import OpenCoreDataSchema

/// Follows a context more closely than its notifications allow: it also hears of rows that have no objects.
protocol ContextTracker: AnyObject {
    /// Whether `deliverNews()` has work to do.
    var hasNews: Bool { get }

    /// These were inserted, changed, deleted or taken back.
    func note(_ objects: [NSManagedObject])
    /// These rows may be different in the store.
    func note(stored keys: [ObjectKey])
    /// These were given permanent keys or IDs.
    func noteNewKeys(of objects: [NSManagedObject])
    func noteSave()
    /// The context has let go of its objects, or has other stores.
    func noteReset()
    /// Called when the context processes its changes.
    func deliverNews()
}

struct WeakTracker {
    weak var tracker: (any ContextTracker)?
}

extension NSManagedObjectContext {
    final func track(with tracker: any ContextTracker) {
        trackers = trackers.filter { $0.tracker != nil } + [WeakTracker(tracker: tracker)]
    }

    final var trackersHaveNews: Bool { trackers.contains { $0.tracker?.hasNews == true } }

    final func tellTrackers(_ tell: (any ContextTracker) -> Void) {
        guard !trackers.isEmpty else { return }
        for tracker in trackers.compactMap(\.tracker) { tell(tracker) }
        if !event.isPosting, trackersHaveNews { scheduleEndOfEvent() }
    }
}
