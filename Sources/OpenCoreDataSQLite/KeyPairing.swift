import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// Pairs the objects of two stores that have the same fingerprint. It works in a temporary file, so memory does not
/// grow with the stores. SQLite removes that file's name as it makes it, so nothing is left behind.
package final class KeyPairing {
    /// The raw values are stored.
    package enum Side: Int64 {
        case old, new
    }

    private let connection: SQLiteConnection

    package init() throws {
        connection = try SQLiteConnection(URL(fileURLWithPath: "/dev/null"), access: .memory, options: SQLiteOptions())
        try connection.execute("PRAGMA temp_store = FILE")
        try connection.execute("CREATE TEMP TABLE objects (high, low, side, key, number)")
        try connection.execute("CREATE TEMP TABLE pairs (old INTEGER PRIMARY KEY, new INTEGER UNIQUE)")
        try connection.execute("BEGIN")
    }

    package func add(_ key: ObjectKey, on side: Side, fingerprint: (Int64, Int64)) throws {
        let values: [SQL] = [fingerprint.0, fingerprint.1, side.rawValue, key.bits, key.number].map {
            "\(bind: .integer($0))"
        }
        try connection.execute("INSERT INTO objects VALUES (\(values))")
    }

    /// Makes the pairs, once all objects are added. Objects of one store that share a fingerprint pair only with one
    /// that has their primary key too.
    ///
    /// - Returns: How many such objects there are.
    package func pair() throws -> Int {
        for group: SQL in ["high, low", "high, low, number"] {
            try connection.execute(
                """
                INSERT OR IGNORE INTO pairs SELECT MAX(CASE side WHEN 0 THEN key END), MAX(CASE side WHEN 1 THEN key END) \
                FROM objects GROUP BY \(group) HAVING COUNT(*) = 2 AND SUM(side) = 1
                """)
        }
        let shared: SQL = "SELECT COUNT(*) AS count FROM objects GROUP BY high, low, side HAVING count > 1"
        return Int(try connection.integers("SELECT SUM(count) FROM (\(shared))")[0])
    }

    package func partner(of key: ObjectKey, on side: Side) throws -> ObjectKey? {
        let (own, other): (SQL, SQL) = side == .old ? ("old", "new") : ("new", "old")
        return try connection.integers("SELECT \(other) FROM pairs WHERE \(own) = \(bind: .integer(key.bits))").first
            .map(ObjectKey.init(bits:))
    }
}
