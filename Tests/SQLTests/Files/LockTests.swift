import Foundation
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSQLite

/// One of the bytes that SQLite locks, as another program sees it.
private struct LockByte {
    private let handle: FileHandle
    private let offset: off_t

    init(_ offset: off_t, of url: URL, _ suffix: String = "") throws {
        (handle, self.offset) = (try #require(FileHandle(forUpdatingAtPath: url.path + suffix)), offset)
    }

    static func shared(_ url: URL) throws -> LockByte { try LockByte(0x4000_0002, of: url) }

    static func writer(_ url: URL) throws -> LockByte { try LockByte(120, of: url, "-shm") }

    static func checkpoint(_ url: URL) throws -> LockByte { try LockByte(121, of: url, "-shm") }

    /// Held by every user of the log's index.
    static func index(_ url: URL) throws -> LockByte { try LockByte(128, of: url, "-shm") }

    /// What stands in the way of an ordinary write lock.
    var state: Int32 {
        var lock = flock(l_type: Int16(F_WRLCK), l_whence: 0, l_start: offset, l_len: 1, l_pid: 0)
        return fcntl(handle.fileDescriptor, F_GETLK, &lock) == 0 ? Int32(lock.l_type) : -1
    }

    /// - Parameter command: By default `F_OFD_SETLK`, which counts as another process's.
    func set(_ type: Int32, command: Int32 = 37) throws {
        var lock = flock(l_type: Int16(type), l_whence: 0, l_start: offset, l_len: 1, l_pid: 0)
        let status = fcntl(handle.fileDescriptor, command, &lock)
        try #require(status == 0)
    }

    /// Returns the error number, or 0.
    func setAsSQLiteWould(_ type: Int32) -> Int32 {
        let lock = flock(l_type: Int16(type), l_whence: 0, l_start: offset, l_len: 1, l_pid: 0)
        return DescriptorLocks.perform(lock, on: handle.fileDescriptor)
    }
}

struct LockTests {
    private let directory: TemporaryDirectory
    private let url: URL

    init() throws {
        directory = try TemporaryDirectory()
        url = directory.file("Locked.sqlite")
        try runSQL("CREATE TABLE t (value)", at: url)
    }

    private func connect(_ journal: String) throws -> SQLiteConnection {
        var options = SQLiteOptions()
        options.timeout = 0
        let connection = try SQLiteConnection(url, access: .readWrite, options: options)
        try connection.execute(journal == "wal" ? "PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = DELETE")
        try connection.touch()
        return connection
    }

    /// It changes when the log starts over.
    private func salt() throws -> Data { try Data(contentsOf: URL(fileURLWithPath: url.path + "-wal"))[16..<24] }

    @Test func readingTheFilesKeepsEveryLock() throws {
        let connection = try connect("wal")
        let bytes: [LockByte] = try [.shared(url), .index(url), .writer(url)]
        try connection.transaction(forWriting: true) {
            for suffix in ["", "-wal", "-shm"] { _ = try Data(contentsOf: URL(fileURLWithPath: url.path + suffix)) }
            #expect(bytes.map(\.state) == [F_RDLCK, F_RDLCK, F_WRLCK])
        }
        #expect(bytes.map(\.state) == [F_RDLCK, F_RDLCK, F_UNLCK])
        withExtendedLifetime(connection) {}
    }

    @Test(arguments: [false, true]) func oneConnectionTakesOverTheLockOfAnother(writes: Bool) throws {
        let (first, second, shared) = (try connect("delete"), try connect("delete"), try LockByte.shared(url))
        for connection in [first, second] {
            try connection.execute("BEGIN")
            try connection.touch()
        }
        try first.execute("COMMIT")
        #expect(shared.state == F_RDLCK)
        if writes { try second.execute("INSERT INTO t VALUES (1)") }
        try second.execute("COMMIT")
        #expect(shared.state == F_UNLCK)
        #expect(try first.integers("SELECT count(*) FROM t") == [writes ? 1 : 0])
    }

    @Test func anotherProgramsLockKeepsAWriterOut() throws {
        let (connection, shared) = (try connect("delete"), try LockByte.shared(url))
        try shared.set(F_RDLCK)
        #expect(try failure { try connection.execute("INSERT INTO t VALUES (1)") }.code == 134090)
        try shared.set(F_UNLCK)
        try connection.execute("INSERT INTO t VALUES (1)")
        #expect(shared.state == F_UNLCK)
    }

    /// As when other code in the process has used SQLite first.
    @Test func anOrdinaryLockOfThisProcessIsUpgradedAndReleased() throws {
        let (own, other) = (try LockByte.shared(url), try LockByte.shared(url))
        try own.set(F_RDLCK, command: F_SETLK)
        #expect(own.setAsSQLiteWould(F_WRLCK) == 0)
        #expect(own.setAsSQLiteWould(F_UNLCK) == 0)
        try other.set(F_WRLCK)
        withExtendedLifetime(own) {}
    }

    @Test func theLogIsNotResetDuringAnyonesCheckpoint() throws {
        let connection = try connect("wal")
        try connection.execute("INSERT INTO t VALUES (1)")
        connection.checkpoint()
        let (before, checkpoint) = (try salt(), try LockByte.checkpoint(url))
        try checkpoint.set(F_WRLCK)
        try connection.execute("INSERT INTO t VALUES (2)")
        #expect(try salt() == before)
        try checkpoint.set(F_UNLCK)
        connection.checkpoint()
        try connection.execute("INSERT INTO t VALUES (3)")
        #expect(try salt() != before && checkpoint.state == F_UNLCK)
    }

    @Test(arguments: [false, true]) func noCheckpointRunsBesideAWriter(truncates: Bool) throws {
        let connection = try connect("wal")
        try connection.execute("INSERT INTO t VALUES (1)")
        let (before, writer) = (try Data(contentsOf: url), try LockByte.writer(url))
        let checkpoint = truncates ? connection.truncateLog : connection.checkpoint
        try writer.set(F_WRLCK)
        checkpoint()
        #expect(try Data(contentsOf: url) == before)
        try writer.set(F_UNLCK)
        checkpoint()
        #expect(try Data(contentsOf: url) != before && writer.state == F_UNLCK)
        #expect((StoreFiles(url).logStatus?.size == 0) == truncates)
    }
}
