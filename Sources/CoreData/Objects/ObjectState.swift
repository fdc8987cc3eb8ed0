/// Where one managed object is in its life, and what its graph still has to do about it.
///
/// It changes only through the named transitions below. It takes three bytes, and each question tests one bit, since
/// accessors ask on every read and write. `ObjectGraph.checkInvariants()` compares it with the graph's lists.
struct ObjectState: Equatable {
    /// What the next save does with the object.
    enum Change: UInt8, CaseIterable {
        case none, inserted, updated, deleted
    }

    private struct Flags: OptionSet {
        let rawValue: UInt16

        static let fault = Flags(rawValue: 1 << 0)
        static let hasRow = Flags(rawValue: 1 << 1)
        static let stored = Flags(rawValue: 1 << 2)
        static let gone = Flags(rawValue: 1 << 3)
        static let awakening = Flags(rawValue: 1 << 4)
        static let listed = Flags(rawValue: 1 << 5)
        static let touched = Flags(rawValue: 1 << 6)
        static let unindexed = Flags(rawValue: 1 << 7)
        static let unprepared = Flags(rawValue: 1 << 8)
        static let announced = Flags(rawValue: 1 << 9)
        static let aging = Flags(rawValue: 1 << 10)
        static let outdated = Flags(rawValue: 1 << 11)
        static let rowMissing = Flags(rawValue: 1 << 12)
        static let hasAnnouncedChanges = Flags(rawValue: 1 << 13)
        static let journaled = Flags(rawValue: 1 << 14)
        static let tracked = Flags(rawValue: 1 << 15)

        static let reported: Flags = [.touched, .unindexed, .unprepared]
    }

    private var flags: Flags = .hasRow
    private(set) var change: Change = .none

    /// A fault for a stored object. `init()` gives a new object, which has its default values.
    @inline(__always) static var storedFault: ObjectState { ObjectState(flags: [.fault, .stored, .announced]) }

    init() {}

    private init(flags: Flags) { self.flags = flags }

    // MARK: Values

    /// `awakeFromFetch` has yet to run.
    @inline(__always) var isFault: Bool { flags.contains(.fault) }
    /// The object's `row` holds its values. A fault has them when a fetch brought them along.
    @inline(__always) var hasRow: Bool { flags.contains(.hasRow) }
    /// Inside `awakeFromFetch`, where changes are not tracked.
    @inline(__always) var isAwakening: Bool { flags.contains(.awakening) }
    /// A fault whose values expire after the context's `stalenessInterval`.
    var isAging: Bool { flags.contains(.aging) }
    /// Deleted here while the store got newer values. It needs those if the deletion is taken back.
    var isOutdated: Bool { flags.contains(.outdated) }
    /// It was a fault whose row turned out to be gone from the store, so it acts as deleted.
    var isInaccessible: Bool { flags.contains(.rowMissing) && change == .deleted }

    mutating func didLoad() { flags = flags.union(.hasRow).subtracting(.rowMissing) }

    mutating func didFindRowMissing() { flags = flags.union([.hasRow, .rowMissing]).subtracting(.fault) }

    mutating func willAwakeFromFetch() { flags = flags.subtracting([.fault, .aging]).union(.awakening) }

    mutating func didAwakeFromFetch() { flags.remove(.awakening) }

    /// A fault that has left its graph has no values to get, and nothing to wake for.
    mutating func didFireWithoutValues() { flags.remove(.fault) }

    mutating func didTurnIntoFault() { flags = flags.subtracting([.hasRow, .outdated, .rowMissing]).union(.fault) }

    /// An unsaved object has nothing stored to go back to, so it becomes a fault that keeps its values.
    mutating func didRefreshUnsaved() { flags.insert(.fault) }

    mutating func didMissStoredValues() { flags.insert(.outdated) }

    mutating func didTakeStoredValues() { flags.subtract([.outdated, .rowMissing]) }

    mutating func startAging() { flags.insert(.aging) }

    mutating func stopAging() { flags.remove(.aging) }

    // MARK: Existence

    /// The graph's upstream has it: a store, or for a child its parent.
    @inline(__always) var isStored: Bool { flags.contains(.stored) }
    /// Its graph has let go of it: it was deleted and saved, rolled back, or reset.
    @inline(__always) var isGone: Bool { flags.contains(.gone) }
    /// Whether a relationship may still lead to it after the next save.
    @inline(__always) var isLive: Bool { change != .deleted && !isGone }

    mutating func didSaveInsertion() { flags.insert(.stored) }

    mutating func didSaveDeletion() { flags.insert(.gone) }

    mutating func didDetach() {
        change = .none
        flags = flags.union(.gone).subtracting([.reported, .hasAnnouncedChanges])
    }

    /// A detached object whose row does not exist reports `isDeleted`, though there is nothing left to save.
    mutating func didLearnOfDeletion() { change = .deleted }

    /// The fault was made for an ID whose object a child is only now saving into this graph.
    mutating func didArriveFromChild() { flags.subtract([.fault, .aging, .stored, .announced]) }

    /// An undo brings back a detached object as a new one. The list of pending changes may still have it.
    mutating func didRevive() { (flags, change) = (flags.intersection([.listed, .tracked]).union(.hasRow), .none) }

    // MARK: Pending changes

    /// In the list of `PendingChanges`, where it stays when its change is taken back.
    var isListed: Bool { flags.contains(.listed) }
    /// Changed since the indexes of unsaved objects last saw it.
    var isUnindexed: Bool { flags.contains(.unindexed) }
    /// Changed since its last `willSave`.
    var isUnprepared: Bool { flags.contains(.unprepared) }
    /// Whether a setter has to tell the graph. It need not once all of the graph's lists have the object.
    @inline(__always) var needsReport: Bool { !flags.isSuperset(of: .reported) && !isAwakening }

    /// Returns true if it has to be added to the list of pending changes.
    mutating func record(_ change: Change) -> Bool {
        self.change = change
        if change == .none { flags.remove(.hasAnnouncedChanges) }
        return change != .none && flags.insert(.listed).inserted
    }

    /// Returns false if it was marked already.
    mutating func markUnindexed() -> Bool { flags.insert(.unindexed).inserted }

    mutating func didIndex() { flags.remove(.unindexed) }

    /// Returns false if it was marked already.
    mutating func markUnprepared() -> Bool { flags.insert(.unprepared).inserted }

    mutating func didPrepare() { flags.remove(.unprepared) }

    /// A refresh has dropped its changes.
    mutating func didDropChanges() { flags.subtract([.unindexed, .unprepared]) }

    /// A save or a rollback has emptied the list of pending changes.
    mutating func didLeavePendingChanges() {
        change = .none
        flags.subtract([.listed, .unindexed, .unprepared, .hasAnnouncedChanges])
    }

    // MARK: Observers

    /// Changed since the last objects-did-change notification.
    var isTouched: Bool { flags.contains(.touched) }
    /// Observers know that it exists.
    var isAnnounced: Bool { flags.contains(.announced) }
    /// It had unsaved changes at the last notification, so its saved values are not those that observers last saw.
    var hasAnnouncedChanges: Bool { flags.contains(.hasAnnouncedChanges) }
    /// Its context has, or has had, an undo manager.
    var isJournaled: Bool { flags.contains(.journaled) }
    /// Whether a setter has to keep the value that it replaces, for undo or for `changedValuesForCurrentEvent()`.
    @inline(__always) var keepsFormerValues: Bool { !flags.isDisjoint(with: [.journaled, .hasAnnouncedChanges]) }
    /// Its class has asked for `willChangeProperty(at:)`.
    @inline(__always) var isTracked: Bool { flags.contains(.tracked) }
    /// Whether a setter has anything to do before it changes a cell.
    @inline(__always) var preparesChanges: Bool {
        !flags.isDisjoint(with: [.journaled, .hasAnnouncedChanges, .tracked])
    }

    mutating func startTracking() { flags.insert(.tracked) }

    /// Returns false if it was marked already.
    mutating func markTouched() -> Bool { flags.insert(.touched).inserted }

    /// Returns what the notification calls the object, which is `.none` if observers need not hear of it.
    mutating func didAnnounce() -> Change {
        let wasKnown = isAnnounced
        flags.subtract([.touched, .announced])
        if change != .none, !isGone { flags.insert(.hasAnnouncedChanges) }
        guard isLive else { return wasKnown ? .deleted : .none }
        flags.insert(.announced)
        return !wasKnown ? .inserted : change == .none ? .none : .updated
    }

    /// The next notification that has the object calls it inserted.
    mutating func didBecomeUnknownToObservers() { flags.remove(.announced) }

    mutating func didJoinJournal() { flags.insert(.journaled) }
}
