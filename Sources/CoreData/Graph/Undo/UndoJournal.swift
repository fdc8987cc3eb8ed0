import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Collects a graph's changes, and hands them to its undo manager each time they are processed.
final class UndoJournal: UndoSource {
    let manager: UndoManager
    var isSuspended: Bool = false
    private weak let graph: ObjectGraph?
    /// The changes that the manager has yet to get.
    private var record: UndoRecord?
    /// Counts the times that the history was discarded, so that a step from before that is not replayed.
    private var discardCount: Int = 0

    init(manager: UndoManager, graph: ObjectGraph) {
        self.manager = manager
        self.graph = graph
        manager.add(self)
    }

    func state(of object: NSManagedObject) -> FormerState? {
        guard !isSuspended else { return nil }
        if record == nil { record = UndoRecord(keepsFiles: true) }
        return record?[object]
    }

    func register() {
        guard let record = record.take(), manager.isUndoRegistrationEnabled, let graph else { return }
        DeletionRecorder(graph: graph, record: record).run()
        manager.registerStep(withTarget: self) { [discardCount] journal in
            guard let graph = journal.graph else { return }
            // If a store has been removed meanwhile, this notices it and discards the history.
            _ = graph.currentStores()
            if journal.discardCount == discardCount { UndoOperation(graph: graph, record: record).run() }
        }
    }

    func discard() {
        record = nil
        discardCount += 1
        manager.discardActions()
    }

    func registerPendingUndo() {
        if record != nil { graph?.hooks?.processPendingChanges() }
    }

    func scheduleEndOfUndoEvent() { graph?.events.scheduleEnd() }
}

extension NSManagedObject {
    /// Lets `keep` store what a change is about to replace: for undo, and for `changedValuesForCurrentEvent()`.
    @inline(__always)
    final func keepFormerState(_ keep: (FormerState) -> Void) {
        guard state.keepsFormerValues, !state.isAwakening, let graph else { return }
        if let former = graph.journal?.state(of: self) { keep(former) }
        if state.hasAnnouncedChanges { keep(graph.events.formerState(of: self)) }
    }
}
