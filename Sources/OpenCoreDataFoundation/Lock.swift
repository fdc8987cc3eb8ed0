import Glibc

/// A value that one thread uses at a time. It is not re-entrant.
///
/// The standard library's `Mutex` would do, but the thread sanitizer cannot see it on Linux, and would report races in
/// every app that uses this library. Unchecked because the value is only reached under the lock.
@usableFromInline package final class Lock<Value>: @unchecked Sendable {
    @usableFromInline package let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    @usableFromInline package let value: UnsafeMutablePointer<Value> = .allocate(capacity: 1)

    package init(_ value: Value) {
        self.value.initialize(to: value)
        pthread_mutex_init(mutex, nil)
    }

    deinit {
        pthread_mutex_destroy(mutex)
        mutex.deallocate()
        value.deinitialize(count: 1).deallocate()
    }

    @inlinable package func withLock<Result, Failure>(_ body: (inout Value) throws(Failure) -> Result) throws(Failure)
        -> Result
    {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body(&value.pointee)
    }
}
