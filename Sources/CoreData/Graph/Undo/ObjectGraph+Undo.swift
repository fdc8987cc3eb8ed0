import OpenCoreDataFoundation

extension ObjectGraph {
    /// Makes changes that cannot be undone, with those of their delete rules. Earlier steps stay on the stack.
    func withoutUndo<Result>(_ body: () throws -> Result) rethrows -> Result {
        guard journal != nil, hooks?.propagatesDeletesAtEndOfEvent != false else { return try suspendingJournal(body) }
        propagateDeletes()
        return try suspendingJournal {
            defer { propagateDeletes() }
            return try body()
        }
    }

    /// `withoutUndo` for a body that deletes nothing.
    func suspendingJournal<Result>(_ body: () throws -> Result) rethrows -> Result {
        guard let journal, !journal.isSuspended else { return try body() }
        journal.isSuspended = true
        defer { journal.isSuspended = false }
        return try body()
    }

    func startJournal(for manager: UndoManager?) {
        guard manager !== journal?.manager else { return }
        if let journal { journal.manager.remove(journal) }
        journal = manager.map { UndoJournal(manager: $0, graph: self) }
        for object in identityMap.objects { object.state.didJoinJournal() }
    }

    /// Makes one step of what has happened since the last.
    func endUndoEvent() {
        journal?.registerPendingUndo()
        journal?.manager.endEvent()
    }
}
