import Testing

@testable import CoreData

@Suite struct ObjectStateTests {
    @Test func itTakesThreeBytes() { #expect(MemoryLayout<ObjectState>.size == 3) }

    @Test func aFaultGetsItsRowBeforeItWakes() {
        var state = ObjectState.storedFault
        #expect(state.isFault && state.isStored && !state.hasRow)
        state.didLoad()
        #expect(state.isFault && state.hasRow)
        state.willAwakeFromFetch()
        #expect(!state.isFault && !state.needsReport)
        state.didAwakeFromFetch()
        #expect(state.needsReport)
        state.didTurnIntoFault()
        #expect(state == .storedFault)
    }

    @Test func anObjectIsListedOnceForEachSave() {
        var state = ObjectState.storedFault
        let listings = [.updated, .none, .deleted].map { state.record($0) }
        #expect(listings == [true, false, false])
        state.didLeavePendingChanges()
        #expect(state.change == .none && !state.isListed)
    }

    @Test(
        arguments: [
            ([.inserted, .inserted, .deleted], [.inserted, .updated, .deleted]), ([.deleted], [.none]),
            ([.inserted, .deleted, .inserted], [.inserted, .deleted, .inserted]),
        ] as [([ObjectState.Change], [ObjectState.Change])])
    func observersHearOfANewObjectRelativeToWhatTheyKnow(changes: [ObjectState.Change], heard: [ObjectState.Change]) {
        var state = ObjectState()
        let announced = changes.map { change in
            _ = state.record(change)
            return state.didAnnounce()
        }
        #expect(announced == heard)
    }

    @Test func aDetachedObjectComesBackAsANewOne() {
        var state = ObjectState.storedFault
        state.didDetach()
        #expect(state.isGone && !state.isLive)
        state.didRevive()
        #expect(state == ObjectState())
    }
}
