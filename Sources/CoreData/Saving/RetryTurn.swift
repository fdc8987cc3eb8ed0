import Foundation

/// Lets one save of the process at a time resolve its conflicts with a store and try again. The turn ends when this is released.
///
/// Saves that compete for the same rows would otherwise all read them at once, and all but one would fail again.
final class RetryTurn {
    /// Stores share these by chance, which only makes a save wait a little longer.
    private static let turns: [DispatchSemaphore] = (0..<32).map { _ in DispatchSemaphore(value: 1) }

    private let turn: DispatchSemaphore

    /// Nil after a second without a turn. The save that has it runs the app's code, which may be waiting for this one.
    init?(for stores: StoreList) {
        let hash = stores.entries.first?.origin.identifier.hashValue ?? 0
        let turn = Self.turns[Int(hash.magnitude % UInt(Self.turns.count))]
        guard turn.wait(timeout: .now() + 1) == .success else { return nil }
        self.turn = turn
    }

    deinit { turn.signal() }
}
