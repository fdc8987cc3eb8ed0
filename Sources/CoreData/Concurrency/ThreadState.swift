import Foundation

/// What one thread is in the middle of.
final class ThreadState {
    private static let key: pthread_key_t = {
        var key = pthread_key_t()
        let status = pthread_key_create(&key) { $0.map { Unmanaged<AnyObject>.fromOpaque($0).release() } }
        precondition(status == 0, "The process has run out of thread-specific keys.")
        return key
    }()

    static var current: ThreadState {
        if let pointer = pthread_getspecific(key) { return Unmanaged.fromOpaque(pointer).takeUnretainedValue() }
        let state = ThreadState()
        pthread_setspecific(key, Unmanaged.passRetained(state).toOpaque())
        return state
    }

    /// The entity whose objects this thread is making. It is read for each of them, so it counts no reference to the state.
    @inline(__always)
    static var instantiating: EntityRuntime? {
        pthread_getspecific(key).flatMap {
            Unmanaged<ThreadState>.fromOpaque($0)._withUnsafeGuaranteedRef { $0.instantiated }?.takeUnretainedValue()
        }
    }

    @inline(__always)
    static func instantiating<Result>(_ runtime: EntityRuntime, _ body: () -> Result) -> Result {
        let state = current
        let outer = exchange(&state.instantiated, with: Unmanaged.passUnretained(runtime))
        defer { state.instantiated = outer }
        return withExtendedLifetime(runtime, body)
    }

    /// The queues whose blocks are running on this thread, outermost first.
    var queues: [WorkQueue] = []
    /// The contexts whose `perform` blocks are running on this thread, outermost first.
    var contexts: [NSManagedObjectContext] = []
    /// Kept alive by the call that sets it.
    private var instantiated: Unmanaged<EntityRuntime>?
    /// The observation whose value is being read.
    var reading: Watch?
    private var releases: [[Attachment?]] = []
    private var isReleasing: Bool = false

    /// Releases a dying object's links in a loop, since a long chain of objects would overflow the stack.
    func release(_ attachments: inout [Attachment?]) {
        releases.append(attachments)
        attachments = []
        guard !isReleasing else { return }
        isReleasing = true
        while let next = releases.popLast() { _ = consume next }
        isReleasing = false
    }
}
