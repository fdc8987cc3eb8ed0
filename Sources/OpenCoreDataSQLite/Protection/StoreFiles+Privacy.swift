import Foundation

/// Who can reach a store's files. Its logs and external files get the permissions that the store has when they are made.
extension StoreFiles {
    /// What the group and others may do.
    static let sharedRights: mode_t = 0o077

    /// Nil if there is no file.
    var permissions: FilePermissions? { FilePermissions(of: path) }

    /// For a copy that is to be put here: those of the file that it replaces, or else its source's. It lets in neither
    /// the group nor others if the source keeps them out.
    func permissions(forCopyOf source: FilePermissions?, options: SQLiteOptions) -> FilePermissions? {
        (permissions ?? source ?? (options.isPrivate ? FilePermissions() : nil))?
            .removing(options.isPrivate ? Self.sharedRights : source?.deniedRights ?? 0)
    }

    /// Makes an empty file unless there is one, so that nobody else can open it before it has these permissions.
    ///
    /// If this fails, SQLite makes the file or names the cause.
    func reserve(with permissions: FilePermissions) { _ = try? permissions.createFile(at: path) }

    func makePrivate() throws { try remove(Self.sharedRights) }

    /// Keeps those whom the store has come to keep out away from its older external files too. A folder that another store
    /// shares is left as it is, and so is one that this user cannot change.
    func narrowExternalRights() {
        guard let denied = permissions?.deniedRights, Self.grantsAny(of: denied, external.support.path),
            external.sharers.stores.isEmpty
        else { return }
        try? remove(denied)
    }

    /// Takes rights away from the store, its logs and its external files.
    func remove(_ rights: mode_t) throws {
        for suffix in [""] + Self.logSuffixes { try Self.remove(rights, from: path + suffix) }
        let external = external
        guard Self.grantsAny(of: rights, external.support.path) else { return }
        for name in try external.names() {
            let file = external.url.appendingPathComponent(name).path
            var status = stat()
            // A file with several names is another store's too. The folder keeps others from this one's name for it.
            if stat(file, &status) == 0, status.st_nlink == 1 { try Self.remove(rights, from: file) }
        }
        for note in PendingFiles.paths(in: external) { try Self.remove(rights, from: note) }
        for folder in [external.url, external.support] { try Self.remove(rights, from: folder.path) }
    }

    /// A missing file is no error.
    private static func remove(_ rights: mode_t, from path: String) throws {
        var status = stat()
        guard stat(path, &status) == 0, status.st_mode & rights != 0 else { return }
        guard chmod(path, status.st_mode & 0o7777 & ~rights) == 0 || errno == ENOENT else {
            throw systemError(path, "made private")
        }
        // A file system without modes may take the call and ignore it.
        guard !grantsAny(of: rights, path) else {
            errno = ENOTSUP
            throw systemError(path, "made private")
        }
    }

    private static func grantsAny(of rights: mode_t, _ path: String) -> Bool {
        var status = stat()
        return stat(path, &status) == 0 && status.st_mode & rights != 0
    }
}
