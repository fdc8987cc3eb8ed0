import Foundation

/// Stops the program when a context or one of its objects is used off the context's queue, if that was asked for.
enum QueueCheck {
    static let isEnabled: Bool = {
        let process = ProcessInfo.processInfo
        let argument = process.arguments.drop { $0 != "-com.apple.CoreData.ConcurrencyDebug" }.dropFirst().first
        return (argument ?? process.environment["COREDATA_CONCURRENCY_DEBUG"]).flatMap { Int($0) }.map { $0 > 0 }
            ?? false
    }()
}

extension NSManagedObjectContext {
    @inline(__always)
    final func checkQueue() {
        if QueueCheck.isEnabled { requireOwnQueue(for: "The context") }
    }

    final func requireOwnQueue(for subject: @autoclosure () -> String) {
        guard concurrencyType != .confinementConcurrencyType, !queue.isCurrent else { return }
        let kind = concurrencyType == .mainQueueConcurrencyType ? "main-queue" : "private-queue"
        fatalError(
            "\(subject()) was used off the queue of the \(kind) context \(name.map { "\"\($0)\"" } ?? "with no name"). "
                + "Use it inside that context's perform or performAndWait.")
    }
}
