import CoreData

/// The part of a model context that other threads may reach: the saves that it has yet to merge, and the way to wake it.
///
/// Unchecked because the context is only used on its own queue, and the rest is behind the lock.
final class Inbox: @unchecked Sendable {
    /// What other contexts have saved.
    struct Mail {
        var saves: [SavedIDs] = []
        /// True once the saves were too many to keep. Any object may be out of date then.
        var hasOverflowed: Bool = false
        fileprivate var count: Int = 0
    }

    private struct State {
        var mail: Mail = Mail()
        var queue: DispatchQueue?
        var isScheduled: Bool = false
        /// Keeps the context alive until its autosave.
        var retained: ModelContext?
        var listeners: [UUID: AsyncStream<Void>.Continuation] = [:]
    }

    /// A context that nobody uses must not grow with every save of the others.
    private static let objectLimit: Int = 10_000

    /// Set once, before the inbox is shared.
    var reference: WeakReference = WeakReference()
    private let state: Lock<State> = Lock(State())

    var context: ModelContext? { reference.target.map { unsafeDowncast($0, to: ModelContext.self) } }

    /// Where the context is used, if that is known: the main queue, or that of a model actor.
    var queue: DispatchQueue? {
        get { state.withLock { $0.queue } }
        set { state.withLock { $0.queue = newValue } }
    }

    func add(_ saved: SavedIDs) {
        state.withLock { state in
            state.mail.count += saved.inserted.count + saved.updated.count + saved.deleted.count
            guard state.mail.count > Self.objectLimit else { return state.mail.saves.append(saved) }
            (state.mail.saves, state.mail.hasOverflowed) = ([], true)
        }
        wake()
    }

    func take() -> Mail { state.withLock { exchange(&$0.mail, with: Mail()) } }

    /// Tells the listeners, and has the context end its event on its queue.
    func wake(otherwiseOn fallback: DispatchQueue? = nil, retaining: Bool = false) {
        let (listeners, queue) = state.withLock { state -> ([AsyncStream<Void>.Continuation], DispatchQueue?) in
            let queue = state.queue ?? fallback
            if retaining, queue != nil { state.retained = context }
            return (
                Array(state.listeners.values), queue == nil || exchange(&state.isScheduled, with: true) ? nil : queue
            )
        }
        for listener in listeners { listener.yield() }
        queue?.async { [self] in
            let retained = state.withLock { state in
                state.isScheduled = false
                return state.retained.take()
            }
            (retained ?? context)?.endEvent()
        }
    }

    /// Yields whenever the context's models may have changed.
    func wakeUps() -> AsyncStream<Void> {
        let (id, (stream, continuation)) = (UUID(), AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1)))
        state.withLock { $0.listeners[id] = continuation }
        continuation.onTermination = { [weak self] _ in self?.state.withLock { $0.listeners[id] = nil } }
        return stream
    }
}

extension ModelContext {
    /// Merges what the container's other contexts have saved.
    func catchUp() {
        insertPostponedDrafts()
        let mail = inbox.take()
        mail.saves.forEach(managed.merge)
        guard mail.hasOverflowed else { return }
        managed.refreshAllObjects()
        overflowCount += 1
    }
}
