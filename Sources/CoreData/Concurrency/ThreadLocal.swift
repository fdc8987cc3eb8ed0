import Foundation

/// An object of which each thread has its own. It is made on first use, and released when the thread ends.
struct ThreadLocal<State: AnyObject>: Sendable {
    private let key: pthread_key_t = makeThreadKey(releasing: true)
    private let make: @Sendable () -> State

    init(_ make: @escaping @Sendable () -> State) { self.make = make }

    var current: State {
        if let pointer = pthread_getspecific(key) { return Unmanaged.fromOpaque(pointer).takeUnretainedValue() }
        let state = make()
        pthread_setspecific(key, Unmanaged.passRetained(state).toOpaque())
        return state
    }
}

/// - Parameter releasing: Whether the value is a retained object, which the end of its thread releases.
package func makeThreadKey(releasing: Bool) -> pthread_key_t {
    var key = pthread_key_t()
    let status =
        releasing
        ? pthread_key_create(&key) { $0.map { Unmanaged<AnyObject>.fromOpaque($0).release() } }
        : pthread_key_create(&key, nil)
    precondition(status == 0, "The process has run out of thread-specific keys.")
    return key
}
