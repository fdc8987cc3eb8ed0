import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// A row that each write transaction updates in `z_receipt`, so that another connection can tell whether it was
/// committed.
///
/// Asking about the transaction's own number would not do: after a crash the server may issue that again.
struct CommitMarker: Sendable {
    /// How long the rows are kept, in seconds.
    private static let lifetime: Int = 30 * 24 * 3600

    /// One for each connection.
    private let writer: Value = .text(UUID().uuidString)
    private var number: Int64 = 0
    private var time: Date = Date()

    static let definition: SQL =
        "CREATE TABLE z_receipt (z_writer text PRIMARY KEY, z_number bigint, z_time timestamptz DEFAULT now())"

    static let pruning: SQL = """
        DELETE FROM z_receipt WHERE z_writer IN (SELECT z_writer FROM z_receipt \
        WHERE z_time < now() - make_interval(secs => \(literal: lifetime)) FOR UPDATE SKIP LOCKED)
        """

    /// Selects a number that changes with every commit.
    static let writeCount: SQL = "SELECT sum(z_number)::bigint FROM z_receipt"

    /// The statement for the start of the next write. The row then stays locked until that has ended.
    mutating func issue() -> SQL {
        (number, time) = (number + 1, Date())
        return """
            INSERT INTO z_receipt VALUES (\(bind: writer), \(bind: .integer(number))) \
            ON CONFLICT (z_writer) DO UPDATE SET z_number = excluded.z_number, z_time = now()
            """
    }

    /// Waits for the write's transaction, should the server still be running it.
    func wasCommitted(askingOn connection: PostgresConnection) throws -> Bool {
        guard -time.timeIntervalSinceNow < Double(Self.lifetime) / 2 else {
            throw connection.address.error(
                .save, "It is too late to learn whether a save was written. Reset the context.")
        }
        return try connection.integers(
            """
            INSERT INTO z_receipt VALUES (\(bind: writer), 0) \
            ON CONFLICT (z_writer) DO UPDATE SET z_time = now() RETURNING z_number
            """) == [number]
    }
}
