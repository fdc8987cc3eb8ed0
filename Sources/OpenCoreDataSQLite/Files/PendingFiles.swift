import Foundation

/// A journal file, called a *note*, that lists the external files which one transaction adds or releases. After a
/// crash, the next open uses it to find orphaned files. Its first line is the store's identifier, and each other line a
/// file's name.
///
/// Whoever has the note holds a lock on it, which the system drops when the process dies. Notes are made and claimed
/// only under the store's write lock.
final class PendingFiles: Sendable {
    private static let suffix: String = ".pending"

    private let path: String
    private let handle: FileHandle

    /// Starts a note. The folder must exist.
    init(in folder: ExternalFolder, identifier: String) throws {
        path = folder.support.appendingPathComponent(UUID().uuidString + Self.suffix, isDirectory: false).path
        handle = try folder.permissions.createFile(at: path)
        // If the file system has no flock, this fails, but so does any other process's attempt to claim the note.
        flock(handle.fileDescriptor, LOCK_EX | LOCK_NB)
        do {
            try append([identifier])
        } catch {
            discard()
            throw error
        }
    }

    /// Takes over a note. Nil while its transaction is still going on.
    init?(claiming path: String) {
        let descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
        guard descriptor >= 0 else { return nil }
        self.path = path
        handle = FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else { return nil }
    }

    static func paths(in folder: ExternalFolder) -> [String] {
        guard StoreFiles.Status(path: folder.support.path) != nil else { return [] }
        let names = (try? FileManager.default.contentsOfDirectory(atPath: folder.support.path)) ?? []
        return names.filter { $0.hasSuffix(suffix) }.map { "\(folder.support.path)/\($0)" }
    }

    /// It is not flushed, since a line that is lost only leaves a file behind.
    func append(_ lines: some Sequence<String>) throws {
        try StoreFiles.write(Data(lines.map { $0 + "\n" }.joined().utf8), to: handle, at: path)
    }

    /// The files in a claimed note. Nil if it cannot be read, or belongs to another store that has had this name.
    func names(forStore identifier: String) -> [String]? {
        guard let data = FileManager.default.contents(atPath: path) else { return nil }
        let lines = String(decoding: data, as: UTF8.self).split(separator: "\n").map(String.init)
        return lines.isEmpty || lines[0] == identifier ? Array(lines.dropFirst()) : nil
    }

    func discard() { unlink(path) }
}
