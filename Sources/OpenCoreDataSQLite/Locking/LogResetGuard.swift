import OpenCoreDataCSQLite

/// Keeps one connection out of the "WAL-reset bug" of SQLite 3.7.0 to 3.51.2 (sqlite.org/wal.html#walresetbug).
///
/// A checkpoint reads the header of the log's index without the write lock. If a writer then resets the log, to start
/// it over from the top, the checkpoint marks the new frames as copied. They never reach the database, which is corrupt.
///
/// So each side also takes the other's lock. Our checkpoint holds the write lock, so nobody can reset the log under it.
/// Our reset holds the checkpoint lock, so it falls into nobody's checkpoint. Neither waits: SQLite answers a refusal
/// by leaving the checkpoint to the next commit, or by appending to the log. A `FULL` checkpoint would not do, since it
/// goes on without the write lock when that is taken.
struct LogResetGuard {
    /// Takes or releases locks of the log's index, as `xShmLock` does.
    typealias Locking = (_ slots: Range<Int32>, _ flags: Int32) -> Int32

    /// The slots, as the file format numbers them. A reset locks those of all readers of the log at once.
    private static let (writer, checkpoint, reset): (Range<Int32>, Range<Int32>, Range<Int32>) = (0..<1, 1..<2, 4..<8)

    /// A bit for each slot that SQLite has locked exclusively.
    private var held: UInt8 = 0
    /// The lock that was taken in addition, and the one with which it is released.
    private var added: (slots: Range<Int32>, owner: Range<Int32>)?

    mutating func perform(_ slots: Range<Int32>, flags: Int32, with locking: Locking) -> Int32 {
        guard flags & SQLITE_SHM_EXCLUSIVE != 0 else { return locking(slots, flags) }
        // A checkpoint may ask for the write lock itself.
        if slots == added?.slots { return SQLITE_OK }
        guard flags & SQLITE_SHM_LOCK != 0 else {
            held &= ~Self.mask(slots)
            defer { releaseAddition(to: slots, with: locking) }
            return locking(slots, flags)
        }
        let other = slots == Self.checkpoint ? Self.writer : slots == Self.reset ? Self.checkpoint : nil
        if let other, held & Self.mask(other) == 0 {
            let status = locking(other, flags)
            guard status == SQLITE_OK else { return status }
            added = (other, slots)
        }
        let status = locking(slots, flags)
        if status == SQLITE_OK { held |= Self.mask(slots) } else { releaseAddition(to: slots, with: locking) }
        return status
    }

    private mutating func releaseAddition(to slots: Range<Int32>, with locking: Locking) {
        guard let added, added.owner == slots else { return }
        _ = locking(added.slots, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE)
        self.added = nil
    }

    private static func mask(_ slots: Range<Int32>) -> UInt8 { UInt8(1 << slots.upperBound - 1 << slots.lowerBound) }
}
