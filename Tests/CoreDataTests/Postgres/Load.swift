import CoreData
import OpenCoreDataFoundation
import Testing

/// Threads that each repeat a request until they are stopped, as those of a service do.
final class Load: Sendable {
    private struct State {
        var isStopped: Bool = false
        /// The names of the requests that have returned.
        var done: [String] = []
        var failure: (any Error)?
    }

    private let state: Lock<State> = Lock(State())
    private let threads: DispatchGroup = DispatchGroup()

    /// - Parameter request: Is given a context of the thread's own, and a name that no other request has.
    func add(
        _ prefix: String, threads count: Int, on peer: Peer,
        request: @escaping @Sendable (NSManagedObjectContext, String) throws -> Void
    ) {
        for thread in 0..<count {
            let context = peer.newContext()
            threads.enter()
            Thread.detachNewThread { [state, threads] in
                defer { threads.leave() }
                for name in (0...).lazy.map({ "\(prefix) \(thread) \($0)" }) {
                    if state.withLock({ $0.isStopped }) { return }
                    do {
                        try context.performAndWait { try request(context, name) }
                        state.withLock { $0.done.append(name) }
                    } catch {
                        state.withLock { ($0.failure, $0.isStopped) = ($0.failure ?? error, true) }
                    }
                    usleep(2000)
                }
            }
        }
    }

    /// Waits for so many more requests with this prefix, or throws the first failure.
    func wait(for count: Int, _ prefix: String = "") throws {
        func done() throws -> Int {
            let (names, failure) = state.withLock { ($0.done, $0.failure) }
            if let failure { throw failure }
            return names.count { $0.hasPrefix(prefix) }
        }
        let goal = try done() + count
        while try done() < goal { usleep(10_000) }
    }

    /// The sorted names of all requests. None may have failed.
    @discardableResult func stop() -> [String] {
        state.withLock { $0.isStopped = true }
        threads.wait()
        #expect(state.withLock { $0.failure } == nil)
        return state.withLock { $0.done.sorted() }
    }
}

extension Peer {
    func newContext() -> NSManagedObjectContext {
        let context = NSManagedObjectContext(.privateQueue)
        context.persistentStoreCoordinator = coordinator
        return context
    }

    /// Runs the body in a new context, and saves.
    @discardableResult func edit<Result>(_ body: (NSManagedObjectContext) throws -> Result) throws -> Result {
        let context = newContext()
        return try context.performAndWait {
            let result = try body(context)
            try context.save()
            return result
        }
    }
}

extension ModelBuilder {
    func derived(_ entity: String, _ name: String, _ type: NSAttributeDescription.AttributeType, _ format: String)
        -> ModelBuilder
    {
        let attribute = NSDerivedAttributeDescription()
        (attribute.name, attribute.type, attribute.isOptional) = (name, type, true)
        attribute.derivationExpression = NSExpression(format: format)
        return self.entity(entity) { $0.properties.append(attribute) }
    }
}
