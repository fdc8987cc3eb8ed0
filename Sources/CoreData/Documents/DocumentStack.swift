import Foundation
import Synchronization

/// A document's contexts: one for the main queue, as the child of one that writes in the background.
///
/// Releasing it saves what is left and closes the store. Unchecked because the observer is only added and removed.
final class DocumentStack: @unchecked Sendable {
    private final class Flag: Sendable {
        let value: Atomic<Bool> = Atomic(false)
    }

    let coordinator: NSPersistentStoreCoordinator
    let context: NSManagedObjectContext = NSManagedObjectContext(.mainQueue)
    private let writer: NSManagedObjectContext = NSManagedObjectContext(.privateQueue)
    private let writerHasChanges: Flag = Flag()
    private let observers: [any NSObjectProtocol]

    /// - Parameter didChange: Called on any thread when either context has something new to save.
    init(model: NSManagedObjectModel, didChange: @escaping @Sendable () -> Void) {
        coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        writer.persistentStoreCoordinator = coordinator
        context.parent = writer
        observers = [context, writer].map { [writerHasChanges] observed in
            NotificationCenter.default.addObserver(
                forName: .NSManagedObjectContextObjectsDidChange, object: observed, queue: nil
            ) {
                guard let changed = $0.object as? NSManagedObjectContext else { return }
                if changed.parent == nil { writerHasChanges.value.store(changed.hasChanges, ordering: .relaxed) }
                if changed.hasChanges { didChange() }
            }
        }
    }

    deinit {
        for observer in observers { NotificationCenter.default.removeObserver(observer) }
        guard !coordinator.persistentStores.isEmpty else { return }
        let close = { [context, writer, coordinator] in
            do {
                try Self.pass(from: context, to: writer)
                try writer.performAndWait { try writer.save() }
            } catch {
                Log.error("A document was released with changes that could not be saved. \(error.localizedDescription)")
            }
            for store in coordinator.persistentStores { try? coordinator.remove(store) }
        }
        if context.graph.queue.isCurrent { context.performAndWait(close) } else { context.perform(close) }
    }

    @MainActor var hasChanges: Bool { context.hasChanges || writerHasChanges.value.load(ordering: .relaxed) }

    @MainActor func passChangesToWriter() throws { try Self.pass(from: context, to: writer) }

    @MainActor func write() async throws {
        try await writer.perform { [writer, writerHasChanges] in
            try writer.save()
            writerHasChanges.value.store(false, ordering: .relaxed)
        }
    }

    /// Checks and closes in one block of the writer, so that no change can come between the two.
    @MainActor func closeIfSaved() throws -> Bool {
        try writer.performAndWait {
            writerHasChanges.value.store(writer.hasChanges, ordering: .relaxed)
            guard !writer.hasChanges, !context.hasChanges else { return false }
            try removeStores()
            return true
        }
    }

    /// Drops all unsaved changes and objects, and closes the stores.
    @MainActor func close() throws {
        try writer.performAndWait {
            try removeStores()
        }
        context.reset()
        // Noticed later, the loss of the store would cost the undo steps that were made in between.
        _ = context.graph.currentStores()
    }

    private func removeStores() throws {
        writer.reset()
        for store in coordinator.persistentStores { try coordinator.remove(store) }
    }

    /// Apps set the merge policy of the context that they see, but conflicts with the store arise in the writer.
    private static func pass(from context: NSManagedObjectContext, to writer: NSManagedObjectContext) throws {
        try context.save()
        guard context.mergePolicy as AnyObject !== NSMergePolicy.error else { return }
        writer.performAndWait { writer.mergePolicy = context.mergePolicy }
    }
}
