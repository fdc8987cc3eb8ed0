import OpenCoreDataSchema
import OpenCoreDataStorage

/// What has happened in a graph since its observers were last told, and who those observers are.
///
/// There are three kinds. Key-value observers are told as soon as a change is whole. Trackers and the
/// objects-did-change notification are told when pending changes are processed. An object is in `touched` once, while
/// its state says `isTouched`.
final class ChangeEvents {
    private struct WeakTracker {
        weak var tracker: (any ChangeTracker)?
    }

    weak var graph: ObjectGraph?
    let dueWatchers: DueWatchers = DueWatchers()
    var onFirstChange: (() -> Void)?
    private(set) var touched: [NSManagedObject] = []
    private var refreshed: [NSManagedObject] = []
    private var invalidated: [NSManagedObject] = []
    /// The values that this event has replaced in objects which had unsaved changes before it.
    private var formerValues: UndoRecord?
    /// While a notification is being posted, its objects and the `formerValues` of its event.
    private var posting: (objects: [NSManagedObject], members: MemberList?, formerValues: UndoRecord?)?
    private var trackers: [WeakTracker] = []
    private(set) var isPostingHeld: Bool = false
    private var isEndScheduled: Bool = false
    /// The last result that was fetched with no faults. Some apps drop it and look among the registered objects,
    /// since Objective-C's autorelease pool would have kept it until the end of the event.
    private var lastResult: [NSManagedObject] = []
    private let queue: ContextQueue

    init(queue: ContextQueue) { self.queue = queue }

    // MARK: Recording

    func touch(_ object: NSManagedObject) {
        guard object.state.markTouched() else { return }
        touched.append(object)
        if touched.count == 1 { onFirstChange?() }
        if object.state.hasAnnouncedChanges { _ = formerState(of: object) }
        scheduleEnd()
    }

    func noteRefresh(of object: NSManagedObject) {
        refreshed.append(object)
        scheduleEnd()
    }

    func noteInvalidation(of objects: [NSManagedObject]) { invalidated += objects }

    /// Where a setter keeps what it replaces in an object that `hasAnnouncedChanges`.
    func formerState(of object: NSManagedObject) -> FormerState {
        let record = formerValues ?? UndoRecord(keepsFiles: false)
        formerValues = record
        return record[object]
    }

    /// How the object was when the current event began. Inside a notification, that is the event being reported.
    func baseline(of object: NSManagedObject) -> EventBaseline {
        if let objects = posting?.objects, posting?.members == nil { posting?.members = MemberList(objects) }
        let isBeingPosted = posting?.members?.contains(object) == true
        guard isBeingPosted || object.state.isTouched else { return .unchanged }
        let record = isBeingPosted ? posting?.formerValues : formerValues
        return record?.existingState(of: object).map(EventBaseline.recorded) ?? .saved
    }

    /// For a reset, after which none of the objects means anything.
    func removeAll() {
        (touched, refreshed, invalidated, formerValues) = ([], [], [], nil)
        releaseLastResult()
    }

    // MARK: Posting

    var hasChangesToPost: Bool { !(touched.isEmpty && refreshed.isEmpty && invalidated.isEmpty) || trackersHaveChanges }

    /// False inside a notification, whose observers may fetch or save. Their changes go into the next one.
    var canPost: Bool { posting == nil && !isPostingHeld }

    /// Holds back the notification and the trackers while the body runs, or with false lets them through again.
    func holdingPosts<Result>(_ isHeld: Bool, _ body: () throws -> Result) rethrows -> Result {
        let wasHeld = exchange(&isPostingHeld, with: isHeld)
        defer { isPostingHeld = wasHeld }
        return try body()
    }

    /// Tells the trackers, and then `notify` if any object is left to report.
    ///
    /// - Parameter finish: Runs last, while `canPost` is still false.
    func post(_ notify: (ObjectChanges) -> Void, then finish: () -> Void) {
        let objects = exchange(&touched, with: [])
        posting = (objects, nil, formerValues.take())
        defer { _ = posting.take() }
        var changes = ObjectChanges(objects) { $0.state.didAnnounce() }
        (changes.refreshed, changes.invalidated) = (exchange(&refreshed, with: []), exchange(&invalidated, with: []))
        // A fault that was made for the ID of a deleted object turns out deleted too, and is not listed beside it.
        var deletedKeys = KeyMap<Bool>()
        changes.deleted = changes.deleted.keeping {
            deletedKeys.insert(true, forKey: $0.runtime.schema.identity(of: $0.key))
        }
        tellTrackers { [objects, changes.refreshed, changes.invalidated].forEach($0.note) }
        tellTrackers { if $0.hasChangesToDeliver { $0.deliverChanges() } }
        if !changes.isEmpty { notify(changes) }
        finish()
    }

    // MARK: The end of an event

    /// A main-queue context that is used directly has no `perform` to end its event, so the next turn of the queue does.
    func scheduleEnd() {
        guard !isEndScheduled, queue.kind == .main, queue.isCurrent else { return }
        isEndScheduled = true
        queue.async { [weak graph] in
            graph?.events.isEndScheduled = false
            graph?.hooks?.processPendingChanges()
            graph?.endEvent()
        }
    }

    func keepUntilEnd(_ result: [NSManagedObject]) {
        _ = exchange(&lastResult, with: result)
        scheduleEnd()
    }

    func releaseLastResult() { _ = exchange(&lastResult, with: []) }

    // MARK: Trackers

    var hasTrackers: Bool { !trackers.isEmpty }

    var trackersHaveChanges: Bool { trackers.contains { $0.tracker?.hasChangesToDeliver == true } }

    func add(_ tracker: any ChangeTracker) {
        trackers = trackers.filter { $0.tracker != nil } + [WeakTracker(tracker: tracker)]
    }

    func tellTrackers(_ tell: (any ChangeTracker) -> Void) {
        guard !trackers.isEmpty else { return }
        for tracker in trackers.compactMap(\.tracker) { tell(tracker) }
        if posting == nil, trackersHaveChanges { scheduleEnd() }
    }
}

/// Where to find the values that an object had at the start of an event.
enum EventBaseline {
    case unchanged
    /// It had no unsaved changes then.
    case saved
    case recorded(FormerState)
}
