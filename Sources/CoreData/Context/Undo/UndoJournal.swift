import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Collects a context's changes, and hands them to its undo manager each time they are processed.
final class UndoJournal: UndoSource {
    let manager: UndoManager
    var isSuspended: Bool = false
    private weak let context: NSManagedObjectContext?
    /// The changes that the manager has yet to get.
    private var record: UndoRecord?
    /// Counts the times that the history was discarded, which ends a step that is being replayed.
    private var era: Int = 0

    init(manager: UndoManager, context: NSManagedObjectContext) {
        self.manager = manager
        self.context = context
        manager.add(self)
    }

    func state(of object: NSManagedObject) -> FormerState? {
        guard !isSuspended else { return nil }
        if record == nil { record = UndoRecord() }
        return record?[object]
    }

    func register() {
        guard let record = record.take(), manager.isUndoRegistrationEnabled, let context else { return }
        context.keepRemains(in: record)
        manager.registerStep(withTarget: self) { [era] journal in
            // Looking at the store discards the history if that was exchanged.
            _ = journal.context?.currentStores()
            if journal.era == era { journal.context?.restore(record) }
        }
    }

    func discard() {
        record = nil
        era += 1
        manager.discardActions()
    }

    func registerPendingUndo() {
        if record != nil { context?.processPendingChanges() }
    }

    func scheduleEndOfUndoEvent() { context?.scheduleEndOfEvent() }
}

extension NSManagedObject {
    /// Where to keep what a change is about to replace. Nil when the change is not to be undone.
    @inline(__always)
    final var formerState: FormerState? {
        flags.intersection([.journaled, .awakening]) == .journaled ? context?.journal?.state(of: self) : nil
    }
}
