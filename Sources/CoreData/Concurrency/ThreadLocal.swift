import Foundation

/// An object of which each thread has its own. It is made on first use, and released when the thread ends.
@usableFromInline package struct ThreadLocal<State: AnyObject>: Sendable {
    @usableFromInline let key: pthread_key_t = makeThreadKey()
    @usableFromInline let make: @Sendable () -> State

    package init(_ make: @escaping @Sendable () -> State) { self.make = make }

    @inlinable package var current: State {
        if let pointer = pthread_getspecific(key) { return Unmanaged.fromOpaque(pointer).takeUnretainedValue() }
        let state = make()
        pthread_setspecific(key, Unmanaged.passRetained(state).toOpaque())
        return state
    }
}

private func makeThreadKey() -> pthread_key_t {
    var key = pthread_key_t()
    let status = pthread_key_create(&key) { $0.map { Unmanaged<AnyObject>.fromOpaque($0).release() } }
    precondition(status == 0, "The process has run out of thread-specific keys.")
    return key
}
