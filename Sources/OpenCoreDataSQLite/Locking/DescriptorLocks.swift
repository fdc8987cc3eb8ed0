import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation

/// Makes SQLite lock its files with open-file-description locks.
///
/// SQLite's own locks are POSIX record locks, which a process loses when it closes any descriptor of the file. An app
/// that merely reads its store's file would lose them, the next process would delete the log as unused, and all later
/// saves would be gone. Open-file-description locks belong to one descriptor instead. The two kinds exclude each other,
/// so other programs see no difference.
///
/// SQLite counts the locks on a file for the whole process, so this applies to all of its connections, not only ours.
enum DescriptorLocks {
    private struct FileID: Hashable {
        let device: dev_t
        let inode: ino_t

        init?(_ descriptor: Int32) {
            var status = stat()
            guard fstat(descriptor, &status) == 0 else { return nil }
            (device, inode) = (status.st_dev, status.st_ino)
        }
    }

    /// `F_OFD_GETLK` and `F_OFD_SETLK`, which Swift does not import.
    private static let (getCommand, setCommand): (Int32, Int32) = (36, 37)
    /// Where the bytes of a database's shared and exclusive locks start, as the file format fixes it.
    private static let sharedRangeStart: off_t = 0x4000_0002
    /// For each database, the descriptor that holds the process's shared lock. One connection takes that lock for all
    /// of them, and another may upgrade or release it. SQLite keeps the descriptor open until then.
    private static let holders: Lock<[FileID: Int32]> = Lock([:])

    static func install(in unix: UnsafeMutablePointer<sqlite3_vfs>) {
        // Linux passes the variadic argument of `fcntl` as it does a fixed one.
        let control: @convention(c) (Int32, Int32, UnsafeMutableRawPointer?) -> Int32 = {
            descriptor, command, argument in
            guard let argument else { return fcntl(descriptor, command, 0) }
            guard command == F_SETLK else { return fcntl(descriptor, command, argument) }
            let error = DescriptorLocks.perform(argument.load(as: flock.self), on: descriptor)
            guard error != 0 else { return 0 }
            errno = error
            return -1
        }
        _ = unix.pointee.xSetSystemCall(unix, "fcntl", unsafeBitCast(control, to: sqlite3_syscall_ptr.self))
    }

    /// Returns the error number, or 0.
    static func perform(_ request: flock, on descriptor: Int32) -> Int32 {
        // A length of 0 stands for the whole file. All other locks are released through the descriptor that took them.
        guard request.l_start == sharedRangeStart || request.l_len == 0, let file = FileID(descriptor) else {
            return set(request, on: descriptor)
        }
        return holders.withLock { holders in
            if let holder = holders[file], holder != descriptor, FileID(holder) == file {
                // The lock moves to this descriptor without a gap.
                let error = request.l_type == F_UNLCK ? 0 : set(request.with(F_RDLCK), on: descriptor)
                guard error == 0 else { return error }
                _ = set(request.with(F_UNLCK), on: holder)
                holders[file] = descriptor
            }
            let error = set(request, on: descriptor)
            if error == 0 { holders[file] = request.l_type == F_UNLCK ? nil : descriptor }
            return error
        }
    }

    /// Other code may have used SQLite before `install`, and still hold POSIX locks. Those stay what they are until
    /// they are released.
    private static func set(_ request: flock, on descriptor: Int32) -> Int32 {
        func call(_ command: Int32, _ lock: inout flock) -> Int32 { fcntl(descriptor, command, &lock) == 0 ? 0 : errno }
        var lock = request
        lock.l_pid = 0
        let error = call(setCommand, &lock)
        if request.l_type == F_UNLCK { return error == 0 ? call(F_SETLK, &lock) : error }
        var obstacle = lock
        guard error == EAGAIN, call(getCommand, &obstacle) == 0, obstacle.l_pid == getpid() else { return error }
        return call(F_SETLK, &lock)
    }
}

extension flock {
    fileprivate func with(_ type: Int32) -> flock {
        var lock = self
        lock.l_type = Int16(type)
        return lock
    }
}
