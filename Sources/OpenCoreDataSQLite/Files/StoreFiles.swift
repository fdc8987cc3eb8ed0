import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation

/// The files of one store.
struct StoreFiles: Sendable {
    /// What the file system says about a file.
    struct Status: Equatable {
        let device: UInt64
        let inode: UInt64
        let size: Int64
        let isRegular: Bool
        private let modified: [Int]

        init?(path: String) {
            var info = stat()
            guard stat(path, &info) == 0 else { return nil }
            (device, inode, size) = (UInt64(info.st_dev), UInt64(info.st_ino), Int64(info.st_size))
            isRegular = info.st_mode & S_IFMT == S_IFREG
            modified = [info.st_mtim.tv_sec, info.st_mtim.tv_nsec]
        }

        func isSameFile(as other: Status?) -> Bool { device == other?.device && inode == other?.inode }
    }

    static let logSuffixes: [String] = ["-wal", "-shm", "-journal"]

    let url: URL
    /// With links resolved, since SQLite keeps the log beside the real file.
    let path: String

    init(_ url: URL) {
        self.url = url.absoluteURL
        var file = url.resolvingSymlinksInPath()
        // Foundation leaves a link whose file is yet to be made. The count ends a loop of links.
        for _ in 0..<40 {
            guard let next = try? FileManager.default.destinationOfSymbolicLink(atPath: file.path) else { break }
            let folder = file.deletingLastPathComponent().resolvingSymlinksInPath()
            file = URL(fileURLWithPath: next, relativeTo: folder).absoluteURL.resolvingSymlinksInPath()
        }
        path = file.path
    }

    var isLink: Bool { (try? FileManager.default.destinationOfSymbolicLink(atPath: url.path)) != nil }

    /// Whether the path is one of Apple's names for a database in memory.
    var isNullDevice: Bool { path == "/dev/null" || isNamedMemory }

    var isNamedMemory: Bool { path.hasPrefix("/dev/null/") }

    var status: Status? { Status(path: path) }

    var logStatus: Status? { Status(path: path + "-wal") }

    var external: ExternalFolder { ExternalFolder(of: self) }

    var isInWritableFolder: Bool { faccessat(AT_FDCWD, folder.path, W_OK, AT_EACCESS) == 0 }

    /// Whether a log that this user makes for reading is one that the store's owner can write.
    var isOwn: Bool { allows(W_OK) && [0, permissions?.owner].contains(geteuid()) }

    /// - Parameter right: `R_OK` or `W_OK`.
    func allows(_ right: Int32) -> Bool { faccessat(AT_FDCWD, path, right, AT_EACCESS) == 0 }

    var folder: URL { URL(fileURLWithPath: path).deletingLastPathComponent() }

    /// It asks SQLite, which knows when closing the file would drop a lock that predates `DescriptorLocks`.
    var hasSQLiteHeader: Bool {
        guard status?.isRegular == true,
            let connection = try? SQLiteConnection(url, access: .readOnly, options: SQLiteOptions())
        else { return false }
        return withExtendedLifetime(connection) { connection.hasPlainHeader }
    }

    /// Says whether the store's file is there.
    ///
    /// - Throws: An error when the location cannot hold a store.
    func checkLocation() throws -> Bool {
        guard url.isFileURL else {
            throw ErrorCode.storeOpen.error(
                "A SQLite store needs a file URL, not one of scheme \(url.scheme ?? "none").")
        }
        if let status {
            guard status.isRegular else {
                throw ErrorCode.fileReadUnknown.error(file: url, "This is a folder or a device, not a store's file.")
            }
            // SQLite takes a file of one byte for an empty one, and would write over it.
            guard status.size != 1 else { throw SQLiteFailure.error(SQLITE_NOTADB, message: "too short", file: url) }
            return true
        }
        guard errno != EACCES else {
            throw ErrorCode.fileReadNoPermission.error(
                file: url, "There is no permission to look in the store's folder.")
        }
        return false
    }

    /// The same, but the empty file that a destroyed store leaves does not count.
    func hasContent() throws -> Bool { try checkLocation() && status?.size != 0 }

    func requireFolder() throws {
        guard Status(path: folder.path)?.isRegular == false else {
            throw ErrorCode.fileNoSuchFile.error(
                file: url, "The folder \(folder.path) does not exist. Create it first.")
        }
    }

    func requireContent() throws {
        guard try checkLocation() else {
            throw ErrorCode.fileReadNoSuchFile.error(file: url, "There is no such store.")
        }
        guard status?.size != 0 else { throw ErrorCode.fileReadCorrupt.error(file: url, "The file is empty.") }
    }

    /// Has SQLite roll back an interrupted save, and remove the log if no one else is using it.
    func settle(key: EncryptionKey?) {
        try? SQLiteConnection(url, access: .readWrite, options: SQLiteOptions(key: key)).touch()
    }

    /// Gives a finished database this store's name, unless a file has it. After an error it does not have the name.
    func install(_ scratch: StoreFiles) throws {
        // SQLite would apply a log that an earlier store left behind.
        if status == nil { try removeLogs() }
        if link(scratch.path, path) != 0 {
            // Some file systems have no links.
            guard errno != EEXIST, status == nil, rename(scratch.path, path) == 0 else {
                throw Self.systemError(path, "created")
            }
        }
        do {
            try Self.remove(scratch.path)
            try synchronizeFolder()
        } catch {
            try? removeDatabase()
            throw error
        }
    }

    /// Puts a finished database in the place of this one, with its owner and mode. The caller holds the exclusive lock,
    /// without a write-ahead log.
    func exchange(for other: StoreFiles) throws {
        var (own, new) = (stat(), stat())
        guard stat(path, &own) == 0, stat(other.path, &new) == 0,
            (own.st_uid, own.st_gid) == (new.st_uid, new.st_gid) || chown(other.path, own.st_uid, own.st_gid) == 0,
            own.st_mode == new.st_mode || chmod(other.path, own.st_mode & 0o777) == 0
        else { throw Self.systemError(path, "replaced by one of the same owner and mode") }
        try replace(with: other)
    }

    /// Puts a finished database in the place of this file in one step, which lasts once the folder is flushed.
    func replace(with other: StoreFiles) throws {
        try Self.synchronize(other.url)
        // A journal that is no longer needed may still hold old pages.
        try removeLogs()
        try synchronizeFolder()
        guard rename(other.path, path) == 0 else { throw Self.systemError(path, "replaced") }
    }

    func synchronizeFolder() throws { try Self.synchronize(folder) }

    /// The main file goes first, because SQLite discards a log that has none.
    func removeDatabase() throws {
        try Self.remove(path)
        try removeLogs()
    }

    private func removeLogs() throws {
        for suffix in Self.logSuffixes { try Self.remove(path + suffix) }
    }

    /// Foundation's own errors would name neither the file nor the cause.
    static func write(_ data: Data, to handle: FileHandle, at path: String) throws {
        var rest = data[...]
        while !rest.isEmpty {
            let count = rest.withUnsafeBytes { Glibc.write(handle.fileDescriptor, $0.baseAddress, $0.count) }
            guard count > 0 else { throw systemError(path, "written") }
            rest = rest.dropFirst(count)
        }
    }

    /// Flushes a file or a folder to the disk.
    static func synchronize(_ url: URL) throws {
        let descriptor = open(url.path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { throw systemError(url.path, "flushed") }
        defer { close(descriptor) }
        // Some file systems cannot flush a folder.
        guard fsync(descriptor) == 0 || errno == EINVAL else { throw systemError(url.path, "flushed") }
    }

    static func movedError(_ url: URL) -> NSError {
        ErrorCode.fileNoSuchFile.error(
            file: url, "The store was destroyed, moved or replaced while it was open. Open it again.")
    }

    /// The error for the system call that has just failed.
    static func systemError(_ path: String, _ participle: String) -> NSError {
        let number = errno
        let code: ErrorCode =
            switch number {
            case EEXIST: .fileWriteFileExists
            case ENOSPC, EDQUOT: .fileWriteOutOfSpace
            case EACCES, EPERM, EROFS: .fileWriteNoPermission
            default: .fileWriteUnknown
            }
        return code.error(
            file: URL(fileURLWithPath: path), "The file cannot be \(participle): \(String(cString: strerror(number))).",
            userInfo: [NSUnderlyingErrorKey: NSError(domain: NSPOSIXErrorDomain, code: Int(number))])
    }

    static func remove(_ path: String) throws {
        guard unlink(path) == 0 || errno == ENOENT else { throw systemError(path, "removed") }
    }
}
