import Foundation

/// The mode, owner and group of a store, to give to the files that hold its data.
///
/// Only root can give a file away, and a file system may have no modes. Neither is a reason to fail.
struct FilePermissions: Equatable, Sendable {
    /// Without the rights to execute. The owner can always read and write, or a copy of a bundled store would be
    /// read-only.
    private(set) var mode: mode_t
    let owner: uid_t
    let group: gid_t

    /// For this user alone.
    init() { (mode, owner, group) = (0o600, geteuid(), getegid()) }

    /// Nil if there is no such file.
    init?(of path: String) {
        var status = stat()
        guard stat(path, &status) == 0 else { return nil }
        (mode, owner, group) = (status.st_mode & 0o666 | 0o600, status.st_uid, status.st_gid)
    }

    /// The rights of the group and of others, for whichever of them cannot read.
    var deniedRights: mode_t { (mode & 0o040 == 0 ? 0o070 : 0) | (mode & 0o004 == 0 ? 0o007 : 0) }

    func removing(_ rights: mode_t) -> FilePermissions {
        var permissions = self
        permissions.mode &= ~rights
        return permissions
    }

    /// Makes a file where there is none, and opens it for writing.
    func createFile(at path: String) throws -> FileHandle {
        let descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
        guard descriptor >= 0 else { throw StoreFiles.systemError(path, "created") }
        apply(to: descriptor)
        return FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
    }

    /// A folder that is there already is left as it is.
    func createFolder(at path: String) throws {
        if mkdir(path, 0o700) == 0 { return apply(to: path) }
        guard errno == EEXIST else { throw StoreFiles.systemError(path, "created") }
    }

    /// It follows no link, since root may be working in another user's folder.
    func apply(to path: String) {
        let descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
        guard descriptor >= 0 else { return }
        apply(to: descriptor)
        close(descriptor)
    }

    private func apply(to descriptor: Int32) {
        var (mode, status) = (mode, stat())
        if fchown(descriptor, owner, group) != 0, fchown(descriptor, .max, group) != 0 {
            // The file stays in another group, which gets no more than everyone does.
            mode &= ~0o070 | (mode & 0o007) << 3
        }
        if fstat(descriptor, &status) == 0, status.st_mode & S_IFMT == S_IFDIR {
            mode |= (mode & 0o444) >> 2 | status.st_mode & S_ISGID
        }
        fchmod(descriptor, mode)
    }
}
