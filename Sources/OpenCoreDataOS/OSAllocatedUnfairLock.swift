import Glibc
import OpenCoreDataFoundation

/// A lock, with the state that it guards. Copies share both. It is not re-entrant.
public struct OSAllocatedUnfairLock<State>: Sendable {
    private let guarded: Lock<State>

    /// For a state that is not `Sendable`.
    public init(uncheckedState initialState: State) { guarded = Lock(initialState) }

    /// Runs the body under the lock, with no check of what it captures or returns.
    public func withLockUnchecked<Result>(_ body: (inout State) throws -> Result) rethrows -> Result {
        try guarded.withLock(body)
    }

    /// Runs the body under the lock.
    public func withLock<Result: Sendable>(_ body: @Sendable (inout State) throws -> Result) rethrows -> Result {
        try guarded.withLock(body)
    }

    /// Runs the body if the lock is free, and otherwise gives nil.
    public func withLockIfAvailable<Result: Sendable>(_ body: @Sendable (inout State) throws -> Result) rethrows
        -> Result?
    {
        guard pthread_mutex_trylock(guarded.mutex) == 0 else { return nil }
        defer { pthread_mutex_unlock(guarded.mutex) }
        return try body(&guarded.value.pointee)
    }
}

extension OSAllocatedUnfairLock where State: Sendable {
    /// The state can be reached only under the lock.
    public init(initialState: State) { self.init(uncheckedState: initialState) }
}

extension OSAllocatedUnfairLock where State == Void {
    /// A lock with no state.
    public init() { self.init(uncheckedState: ()) }

    /// Runs the body under the lock.
    public func withLock<Result: Sendable>(_ body: @Sendable () throws -> Result) rethrows -> Result {
        try guarded.withLock { _ in try body() }
    }

    /// Runs the body under the lock, with no check of what it captures or returns.
    public func withLockUnchecked<Result>(_ body: () throws -> Result) rethrows -> Result {
        try guarded.withLock { _ in try body() }
    }

    /// Waits for the lock. The same thread must unlock it.
    public func lock() { pthread_mutex_lock(guarded.mutex) }

    /// Takes the lock if it is free.
    public func lockIfAvailable() -> Bool { pthread_mutex_trylock(guarded.mutex) == 0 }

    /// Releases the lock.
    public func unlock() { pthread_mutex_unlock(guarded.mutex) }
}
