import Foundation

/// Files that only their owner can reach. SQLite gives new logs the mode of the store, and `ExternalFolder` follows it.
extension StoreFiles {
    /// False if there is no file.
    var isPrivate: Bool { Self.isOpenToOthers(path) == false }

    /// Makes an empty file unless there is one, so that nobody else can open it before it is private.
    ///
    /// This opens no descriptor. If it fails, SQLite makes the file or names the cause.
    func reservePrivately() { mknod(path, S_IFREG | 0o600, 0) }

    func makePrivate() throws {
        for suffix in [""] + Self.logSuffixes { try Self.makePrivate(path + suffix) }
        let external = external
        guard Self.isOpenToOthers(external.support.path) == true else { return }
        for name in try external.names() {
            let file = external.url.appendingPathComponent(name).path
            var status = stat()
            // A file with several names is another store's too. The folder keeps others from this one's name for it.
            if stat(file, &status) == 0, status.st_nlink == 1 { try Self.makePrivate(file) }
        }
        for note in PendingFiles.paths(in: external) { try Self.makePrivate(note) }
        for folder in [external.url, external.support] { try Self.makePrivate(folder.path) }
    }

    /// Takes away what the group and others may do. A missing file is no error.
    static func makePrivate(_ path: String) throws {
        var status = stat()
        guard stat(path, &status) == 0, status.st_mode & 0o077 != 0 else { return }
        guard chmod(path, status.st_mode & 0o700) == 0 || errno == ENOENT else {
            throw systemError(path, "made private")
        }
        // A file system without modes may take the call and ignore it.
        guard isOpenToOthers(path) != true else {
            errno = ENOTSUP
            throw systemError(path, "made private")
        }
    }

    /// Nil if there is no such file.
    static func isOpenToOthers(_ path: String) -> Bool? {
        var status = stat()
        return stat(path, &status) == 0 ? status.st_mode & 0o077 != 0 : nil
    }
}
