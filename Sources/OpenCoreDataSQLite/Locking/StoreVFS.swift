import Foundation
import OpenCoreDataCSQLite

/// SQLite's `unix` file system with `DescriptorLocks`, a `LogResetGuard` for each database, and logs that have their
/// store's group.
enum StoreVFS {
    /// What is kept behind SQLite's own record of an open database.
    private struct Extras {
        /// Ours, which the file points to.
        var methods: sqlite3_io_methods
        let original: UnsafePointer<sqlite3_io_methods>
        /// SQLite keeps it until the file is closed.
        let path: UnsafePointer<CChar>
        var resetGuard: LogResetGuard = LogResetGuard()
    }

    /// `nonisolated(unsafe)` is safe here, since SQLite never frees it.
    private nonisolated(unsafe) static let unix: UnsafeMutablePointer<sqlite3_vfs> = {
        guard let unix = sqlite3_vfs_find("unix") else { preconditionFailure("SQLite has no unix file system.") }
        DescriptorLocks.install(in: unix)
        return unix
    }()

    static let standard: String = register("opencoredata") { $0.xOpen = { StoreVFS.open($1, $2, $3, $4) } }

    /// Uses a write-ahead log that is there, and fails with `SQLITE_CANTOPEN` rather than make one. SQLite holds a
    /// shared lock by then, so nobody can remove the log after the check.
    static let existingLogOnly: String = register("opencoredata-guest") {
        $0.xOpen = { _, path, file, flags, result in
            if let path, flags & SQLITE_OPEN_WAL != 0 {
                let store = String(cString: path).dropLast("-wal".count)
                guard access(path, F_OK) == 0, access(store + "-shm", F_OK) == 0 else {
                    file?.pointee.pMethods = nil
                    return SQLITE_CANTOPEN
                }
            }
            return StoreVFS.open(path, file, flags, result)
        }
    }

    private static func register(_ name: String, configure: (inout sqlite3_vfs) -> Void) -> String {
        let system = UnsafeMutablePointer<sqlite3_vfs>.allocate(capacity: 1)
        system.initialize(to: unix.pointee)
        system.pointee.zName = UnsafePointer(strdup(name))
        system.pointee.szOsFile += Int32(MemoryLayout<Extras>.stride)
        configure(&system.pointee)
        sqlite3_vfs_register(system, 0)
        return name
    }

    private static func open(
        _ path: UnsafePointer<CChar>?, _ file: UnsafeMutablePointer<sqlite3_file>?, _ flags: Int32,
        _ result: UnsafeMutablePointer<Int32>?
    ) -> Int32 {
        let status = unix.pointee.xOpen(unix, path, file, flags, result)
        guard status == SQLITE_OK, let path, let file, let original = file.pointee.pMethods else { return status }
        if flags & (SQLITE_OPEN_WAL | SQLITE_OPEN_MAIN_JOURNAL) != 0 { giveStoreGroup(to: String(cString: path)) }
        guard flags & SQLITE_OPEN_MAIN_DB != 0 else { return status }
        var methods = original.pointee
        methods.xShmLock = { file, first, count, flags in
            let extras = StoreVFS.extras(of: file)
            let lock = extras.pointee.original.pointee.xShmLock
            return extras.pointee.resetGuard.perform(first..<first + count, flags: flags) {
                lock?(file, $0.lowerBound, Int32($0.count), $1) ?? SQLITE_IOERR
            }
        }
        methods.xShmMap = { file, region, size, extends, memory in
            let extras = StoreVFS.extras(of: file).pointee
            let status = extras.original.pointee.xShmMap(file, region, size, extends, memory)
            if status == SQLITE_OK, region == 0 { StoreVFS.giveStoreGroup(to: String(cString: extras.path) + "-shm") }
            return status
        }
        extras(of: file).initialize(to: Extras(methods: methods, original: original, path: path))
        file.pointee.pMethods = UnsafePointer(extras(of: file).pointer(to: \.methods))
        return status
    }

    private static func extras(of file: UnsafeMutablePointer<sqlite3_file>?) -> UnsafeMutablePointer<Extras> {
        guard let file else { preconditionFailure("SQLite passes the file to each of its methods.") }
        return (UnsafeMutableRawPointer(file) + Int(unix.pointee.szOsFile)).assumingMemoryBound(to: Extras.self)
    }

    /// SQLite gives a log its store's mode, but the group only when it runs as root.
    private static func giveStoreGroup(to log: String) {
        guard let dash = log.lastIndex(of: "-"), let store = FilePermissions(of: String(log[..<dash])),
            let own = FilePermissions(of: log), own.group != store.group, own.owner == geteuid()
        else { return }
        store.apply(to: log)
    }
}
