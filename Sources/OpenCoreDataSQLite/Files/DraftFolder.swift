import Foundation

/// A hidden, private folder beside a store, in which its next contents are prepared. It goes when this is released.
///
/// Its maker holds a lock on it, which the system drops when the process dies. That tells the folders which a kill has
/// left, with a copy of the data in them, from those in use.
final class DraftFolder {
    private static let suffix: String = ".tmp"

    let url: URL
    private let lock: FileHandle?

    init(for store: StoreFiles) throws {
        Self.sweep(for: store)
        url = store.folder.appendingPathComponent(Self.prefix(for: store) + UUID().uuidString + Self.suffix)
        guard mkdir(url.path, 0o700) == 0 else { throw StoreFiles.systemError(store.path, "created") }
        // If the file system has no flock, this fails, but so does any other process's attempt to claim and delete the
        // folder.
        lock = Self.claim(url.path)
    }

    deinit { try? FileManager.default.removeItem(at: url) }

    /// Removes the store's draft folders that killed processes have left behind.
    static func sweep(for store: StoreFiles) {
        let (manager, prefix) = (FileManager.default, prefix(for: store))
        for name in (try? manager.contentsOfDirectory(atPath: store.folder.path)) ?? [] {
            guard name.hasPrefix(prefix), name.hasSuffix(suffix),
                UUID(uuidString: String(name.dropFirst(prefix.count).dropLast(suffix.count))) != nil
            else { continue }
            let path = store.folder.appendingPathComponent(name).path
            // Skip an empty folder: its process may have just created it, and not locked it yet.
            guard (try? manager.contentsOfDirectory(atPath: path))?.isEmpty == false,
                let lock = claim(path)
            else { continue }
            withExtendedLifetime(lock) { _ = try? manager.removeItem(atPath: path) }
        }
    }

    /// Short enough for any store's name to fit.
    private static func prefix(for store: StoreFiles) -> String {
        ".\(String(URL(fileURLWithPath: store.path).lastPathComponent.unicodeScalars.prefix(40)))-"
    }

    private static func claim(_ path: String) -> FileHandle? {
        let descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
        guard descriptor >= 0 else { return nil }
        let handle = FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
        return flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? handle : nil
    }
}
