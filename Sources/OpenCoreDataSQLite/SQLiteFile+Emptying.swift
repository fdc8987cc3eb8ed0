import Foundation

extension SQLiteFile {
    /// Whether there is an empty file, as a destroyed store leaves.
    package static func isEmpty(at url: URL) -> Bool {
        StoreFiles(url).status.map { $0.isRegular && $0.size == 0 } ?? false
    }

    /// Destroys a store, and leaves empty files under its name and those of its log.
    ///
    /// They are new files, so connections to the old ones still find that the store is gone.
    package static func empty(at url: URL, options: SQLiteOptions) throws {
        let files = StoreFiles(url)
        var info = stat()
        let existed = stat(files.path, &info) == 0
        let mode: mode_t = existed ? info.st_mode & 0o777 : options.isPrivate ? 0o600 : 0o644
        try destroy(at: url, options: options)
        guard !files.isNullDevice else { return }
        for path in ["-shm", "-wal", ""].map({ files.path + $0 }) {
            // Without a descriptor, whose closing would drop the locks of a store that has been made here since.
            guard mknod(path, S_IFREG | mode, 0) == 0 || errno == EEXIST || errno == EPERM || !existed else {
                throw StoreFiles.systemError(path, "created")
            }
        }
    }
}
