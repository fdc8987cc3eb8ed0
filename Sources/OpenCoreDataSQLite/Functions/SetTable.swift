import OpenCoreDataCSQLite

/// A table-valued function that lists a set bound to the running statement. It has no limit on size, and needs no
/// temporary table. Its argument is the set's position in `CallbackState.sets`.
enum SetTable {
    /// SQLite's part comes first, so that a pointer to it is a pointer to the whole.
    private struct Table {
        var base: sqlite3_vtab = sqlite3_vtab()
        let state: Unmanaged<CallbackState>
    }

    private struct Cursor {
        var base: sqlite3_vtab_cursor = sqlite3_vtab_cursor()
        let state: Unmanaged<CallbackState>
        var set: Int = 0
        var position: Int = 0

        var count: Int {
            let sets = state.takeUnretainedValue().sets
            return sets.indices.contains(set) ? sets[set].count : 0
        }
    }

    static let name: String = "cd_set"

    /// The state must outlive the connection.
    static func register(on connection: OpaquePointer, state: CallbackState) -> Int32 {
        sqlite3_create_module(connection, name, module, Unmanaged.passUnretained(state).toOpaque())
    }

    /// `nonisolated(unsafe)` is safe here, since it is never written after it is made.
    nonisolated(unsafe) private static let module: UnsafeMutablePointer<sqlite3_module> = {
        var module = sqlite3_module()
        module.xConnect = { connection, state, _, _, table, _ in
            let status = sqlite3_declare_vtab(connection, "CREATE TABLE x(value, position HIDDEN)")
            guard status == SQLITE_OK, let state else { return status }
            table?.pointee = SetTable.allocate(Table(state: .fromOpaque(state)))
            return SQLITE_OK
        }
        module.xDisconnect = { SetTable.free($0) }
        module.xBestIndex = { _, plan in
            guard let plan else { return SQLITE_ERROR }
            let argument = (0..<Int(plan.pointee.nConstraint)).first {
                plan.pointee.aConstraint[$0].iColumn == 1 && plan.pointee.aConstraint[$0].usable != 0
            }
            plan.pointee.estimatedCost = argument == nil ? .greatestFiniteMagnitude : 1
            if let argument { plan.pointee.aConstraintUsage[argument] = .init(argvIndex: 1, omit: 1) }
            return SQLITE_OK
        }
        module.xOpen = { table, cursor in
            guard let table = UnsafeRawPointer(table)?.load(as: Table.self) else { return SQLITE_ERROR }
            cursor?.pointee = SetTable.allocate(Cursor(state: table.state))
            return SQLITE_OK
        }
        module.xClose = { SetTable.free($0) }
        module.xFilter = { cursor, _, _, count, arguments in
            SetTable.with(cursor) {
                ($0.set, $0.position) = (count > 0 ? Int(sqlite3_value_int64(arguments?[0])) : -1, 0)
                return count > 0 ? SQLITE_OK : SQLITE_ERROR
            }
        }
        module.xNext = {
            SetTable.with($0) { cursor in
                cursor.position += 1
                return SQLITE_OK
            }
        }
        module.xEof = { SetTable.with($0) { cursor in cursor.position < cursor.count ? 0 : 1 } }
        module.xColumn = { cursor, context, column in
            SetTable.with(cursor) {
                let value = $0.state.takeUnretainedValue().sets[$0.set][$0.position]
                return SQLiteDestination.result(context: context).put(column == 0 ? value : .integer(Int64($0.set)))
            }
        }
        module.xRowid = { cursor, identifier in
            SetTable.with(cursor) {
                identifier?.pointee = Int64($0.position)
                return SQLITE_OK
            }
        }
        return allocate(module)
    }()

    private static func allocate<Whole, Base>(_ whole: Whole) -> UnsafeMutablePointer<Base> {
        let pointer = UnsafeMutablePointer<Whole>.allocate(capacity: 1)
        pointer.initialize(to: whole)
        return UnsafeMutableRawPointer(pointer).assumingMemoryBound(to: Base.self)
    }

    private static func free(_ pointer: UnsafeMutableRawPointer?) -> Int32 {
        pointer?.deallocate()
        return SQLITE_OK
    }

    private static func with(_ cursor: UnsafeMutableRawPointer?, _ body: (inout Cursor) -> Int32) -> Int32 {
        cursor.map { body(&$0.assumingMemoryBound(to: Cursor.self).pointee) } ?? SQLITE_ERROR
    }
}
