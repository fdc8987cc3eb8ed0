import OpenCoreDataOS
import Testing

@Suite struct LockTests {
    @Test func threadsLoseNoIncrement() {
        let counter = OSAllocatedUnfairLock(initialState: 0)
        DispatchQueue.concurrentPerform(iterations: 10_000) { _ in counter.withLock { $0 += 1 } }
        #expect(counter.withLockIfAvailable { $0 } == 10_000)
    }

    @Test func aHeldLockIsNotAvailable() {
        let lock = OSAllocatedUnfairLock()
        #expect(lock.withLock { lock.lockIfAvailable() } == false)
        var plain = os_unfair_lock()
        let answers = withUnsafeMutablePointer(to: &plain) { plain in
            os_unfair_lock_lock(plain)
            let whileHeld = os_unfair_lock_trylock(plain)
            os_unfair_lock_unlock(plain)
            return [whileHeld, os_unfair_lock_trylock(plain)]
        }
        #expect(answers == [false, true])
    }
}
