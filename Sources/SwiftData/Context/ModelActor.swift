import Dispatch

/// An actor with a model context of its own. `@ModelActor` supplies the conformance.
public protocol ModelActor: Actor {
    /// The container of its context.
    nonisolated var modelContainer: ModelContainer { get }
    /// What runs the actor's work.
    nonisolated var modelExecutor: any ModelExecutor { get }
}

extension ModelActor {
    /// The model executor, which must be a `SerialModelExecutor`.
    public nonisolated var unownedExecutor: UnownedSerialExecutor {
        guard let executor = modelExecutor as? any SerialModelExecutor else {
            fatalError("The executor of \(Self.self) is not serial. Use DefaultSerialModelExecutor.")
        }
        return executor.asUnownedSerialExecutor()
    }

    /// The actor's own context.
    public var modelContext: ModelContext { modelExecutor.modelContext }

    /// The model in the actor's context. Nil if there is no such model of that class.
    public subscript<T: PersistentModel>(id: PersistentIdentifier, as _: T.Type) -> T? {
        modelContext.existingModel(for: id) as? T
    }
}

/// Runs the work that uses one context.
public protocol ModelExecutor: Executor {
    /// The context, for that work alone.
    var modelContext: ModelContext { get }
}

/// A model executor that runs one job at a time.
public protocol SerialModelExecutor: ModelExecutor, SerialExecutor {}

/// Runs a model actor on a queue of its own, wherever it was made. For the main context, that is the main queue.
///
/// Unchecked because the context is only used on that queue.
public final class DefaultSerialModelExecutor: SerialModelExecutor, @unchecked Sendable {
    /// The context, for the actor's jobs alone.
    public let modelContext: ModelContext
    private let queue: DispatchQueue

    /// From now on, the context must be used through this executor only.
    public init(modelContext: ModelContext) {
        self.modelContext = modelContext
        queue = modelContext.inbox.queue ?? DispatchQueue(label: "model actor")
        modelContext.inbox.queue = queue
    }

    /// Queues the job.
    public func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        queue.async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
    }

    /// Stops the program unless it is called on the executor's queue.
    public func checkIsolated() { dispatchPrecondition(condition: .onQueue(queue)) }
}
