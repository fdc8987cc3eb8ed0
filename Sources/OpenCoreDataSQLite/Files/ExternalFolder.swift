import Foundation
import OpenCoreDataFoundation

/// The folder beside a store that holds its large values, a file each. A file never changes once it is written.
struct ExternalFolder: Sendable {
    let store: URL
    /// The hidden folder that contains it.
    let support: URL
    let url: URL
    let sharers: FolderSharers
    /// The symbolic link by which the store was named, if it was.
    private let link: URL?
    private let givenPermissions: FilePermissions?

    /// - Parameter permissions: For a store that is yet to come. Otherwise new files get the store's.
    init(of files: StoreFiles, permissions: FilePermissions? = nil) {
        self.init(
            beside: URL(fileURLWithPath: files.path, isDirectory: false), link: files.isLink ? files.url : nil,
            permissions: permissions)
    }

    private init(beside store: URL, link: URL?, permissions: FilePermissions?) {
        (self.store, self.link, givenPermissions) = (store, link, permissions)
        let name = ".\(store.deletingPathExtension().lastPathComponent)_SUPPORT"
        support = store.deletingLastPathComponent().appendingPathComponent(name, isDirectory: true)
        url = support.appendingPathComponent("_EXTERNAL_DATA", isDirectory: true)
        sharers = FolderSharers(of: store)
    }

    var exists: Bool { FileManager.default.fileExists(atPath: url.path) || besideLink != nil }

    var permissions: FilePermissions { givenPermissions ?? FilePermissions(of: store.path) ?? FilePermissions() }

    /// The folder beside the link, where earlier versions of this library put the files. Its other files may be those
    /// of a store that the link once led to.
    var besideLink: ExternalFolder? {
        guard let folder = link.map({ ExternalFolder(beside: $0, link: nil, permissions: nil) }),
            StoreFiles.Status(path: folder.url.path)?.isSameFile(as: StoreFiles.Status(path: url.path)) == false
        else { return nil }
        return folder
    }

    func names() throws -> [String] {
        guard FileManager.default.fileExists(atPath: url.path) else { return [] }
        return try FileManager.default.contentsOfDirectory(atPath: url.path).filter(Self.isFileName)
    }

    /// All the files that go with the store.
    ///
    /// - Parameter named: Gives those that its rows name, where the folder does not tell.
    func ownNames(named: () throws -> Set<String>) throws -> Set<String> {
        guard exists else { return [] }
        guard sharers.stores.isEmpty else { return try named() }
        return try Set(names()).union(besideLink == nil ? [] : named())
    }

    func contains(_ name: String) -> Bool { existingFile(name) != nil }

    func read(_ name: String) throws -> Data {
        guard Self.isFileName(name) else {
            throw ErrorCode.fileReadCorrupt.error(file: store, "The name of an external value is not a UUID.")
        }
        guard let file = existingFile(name) else {
            throw ErrorCode.fileReadNoSuchFile.error(
                file: file(name), "This file holds a value of \(store.lastPathComponent), and it is missing.")
        }
        return try Data(contentsOf: file)
    }

    /// The folder must exist. The file's content is on disk when this returns; its name is after `synchronize`.
    func write(_ data: Data, named name: String) throws {
        let path = file(name).path
        let handle = try permissions.createFile(at: path)
        try StoreFiles.write(data, to: handle, at: path)
        guard fsync(handle.fileDescriptor) == 0 else { throw StoreFiles.systemError(path, "flushed") }
    }

    /// Gives this folder a file of another one, unless it has that already. Returns false if neither has it.
    @discardableResult func adopt(_ name: String, from other: ExternalFolder) throws -> Bool {
        guard !FileManager.default.fileExists(atPath: file(name).path) else { return true }
        guard let source = other.existingFile(name)?.path else { return false }
        try create()
        // Both names of a hard link have the same permissions.
        if FilePermissions(of: source) == permissions, Glibc.link(source, file(name).path) == 0 { return true }
        // The copy gets its name only once it is whole.
        let scratch = UUID().uuidString
        defer { remove([scratch]) }
        do {
            try write(other.read(name), named: scratch)
        } catch  where !other.contains(name) {
            return false
        }
        try move(scratch, from: self, as: name)
        return true
    }

    /// Both folders must exist, on one file system.
    func move(_ name: String, from other: ExternalFolder, as newName: String) throws {
        guard Self.isFileName(name), rename(other.file(name).path, file(newName).path) == 0 else {
            throw StoreFiles.systemError(file(newName).path, "created")
        }
    }

    func synchronize() throws {
        for folder in [url, support, support.deletingLastPathComponent()] { try StoreFiles.synchronize(folder) }
    }

    /// For files that no other store can name. One that cannot be removed only wastes space.
    func remove(_ names: some Sequence<String>) {
        for name in names where Self.isFileName(name) { unlink(file(name).path) }
    }

    /// Removes files that the store has given up, except those that another store names.
    ///
    /// - Returns: False, with the files kept, if another store could not be read.
    @discardableResult func release(_ names: Set<String>) -> Bool {
        guard !names.isEmpty else { return true }
        guard let unneeded = sharers.unneeded(among: names) else { return false }
        remove(unneeded)
        return besideLink?.release(names) ?? true
    }

    /// The folders go only if nothing is in them.
    func removeIfEmpty() {
        besideLink?.removeIfEmpty()
        for folder in [url, support] { rmdir(folder.path) }
    }

    func create() throws {
        for folder in [support, url] { try permissions.createFolder(at: folder.path) }
    }

    private func file(_ name: String) -> URL { url.appendingPathComponent(name, isDirectory: false) }

    private func existingFile(_ name: String) -> URL? {
        guard Self.isFileName(name) else { return nil }
        // A file that this user may not look for is not missing. Reading it names the cause.
        return access(file(name).path, F_OK) == 0 || errno == EACCES ? file(name) : besideLink?.existingFile(name)
    }

    /// Names come from the store, and must not lead out of the folder.
    static func isFileName(_ name: String) -> Bool { name.utf8.count == 36 && UUID(uuidString: name) != nil }
}
