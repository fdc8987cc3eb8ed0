import Foundation
import OpenCoreDataFoundation

/// A database in memory that has a name, `/dev/null/NAME`. It lasts while any store of the process has it open.
///
/// Each store has its own connection to SQLite's shared cache. Connections in that mode fail instead of waiting for each
/// other, so they take turns under `turn`.
final class SharedMemory: Sendable {
    private struct Weak<Object: AnyObject & Sendable>: Sendable {
        weak var object: Object?
    }

    private static let byPath: Lock<[String: Weak<SharedMemory>]> = Lock([:])

    let turn: Lock<Void> = Lock(())
    private let databases: Lock<[Weak<SQLiteDatabase>]> = Lock([])

    /// Nil unless the store is in memory and has a name.
    static func of(_ files: StoreFiles) -> SharedMemory? {
        guard files.isNamedMemory else { return nil }
        return byPath.withLock { all in
            if let known = all[files.path]?.object { return known }
            let made = SharedMemory()
            all = all.filter { $1.object != nil }
            all[files.path] = Weak(object: made)
            return made
        }
    }

    var users: [SQLiteDatabase] { databases.withLock { $0.compactMap(\.object) } }

    func add(_ database: SQLiteDatabase) {
        databases.withLock { $0 = $0.filter { $0.object != nil } + [Weak(object: database)] }
    }
}

extension SharedMemory? {
    func takingTurn<Result>(_ body: () throws -> Result) throws -> Result {
        guard let self else { return try body() }
        return try self.turn.withLock { _ in try body() }
    }
}
