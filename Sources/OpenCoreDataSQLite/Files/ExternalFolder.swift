import Foundation
import OpenCoreDataFoundation

/// The folder beside a store that holds its large values, a file each. A file never changes once it is written.
struct ExternalFolder: Sendable {
    let store: URL
    /// The hidden folder that contains it.
    let support: URL
    let url: URL
    private let isForPrivateStore: Bool

    /// - Parameter isPrivate: For a store that is yet to come. Otherwise new files are private if the store's is.
    init(store: URL, isPrivate: Bool = false) {
        self.store = store
        isForPrivateStore = isPrivate
        let name = ".\(store.deletingPathExtension().lastPathComponent)_SUPPORT"
        support = store.deletingLastPathComponent().appendingPathComponent(name, isDirectory: true)
        url = support.appendingPathComponent("_EXTERNAL_DATA", isDirectory: true)
    }

    var exists: Bool { FileManager.default.fileExists(atPath: url.path) }

    /// Stores whose names differ only in their extensions share the folder, so none of them may delete from it.
    var isShared: Bool {
        let (folder, stem) = (store.deletingLastPathComponent(), store.deletingPathExtension().lastPathComponent)
        let names = (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? []
        let similar = names.filter { $0.hasPrefix(stem) }
        // Closing the index of a log would drop this process's locks on it, so logs are not looked into.
        let logs = similar.flatMap { name in StoreFiles.logSuffixes.map { name + $0 } }
        return Set(similar).subtracting(logs + [store.lastPathComponent]).map(folder.appendingPathComponent)
            .contains { $0.deletingPathExtension().lastPathComponent == stem && StoreFiles($0).hasSQLiteHeader }
    }

    func names() throws -> [String] {
        exists ? try FileManager.default.contentsOfDirectory(atPath: url.path).filter(Self.isFileName) : []
    }

    func read(_ name: String) throws -> Data {
        guard Self.isFileName(name) else {
            throw ErrorCode.fileReadCorrupt.error(file: store, "The name of an external value is not a UUID.")
        }
        guard FileManager.default.fileExists(atPath: file(name).path) else {
            throw ErrorCode.fileReadNoSuchFile.error(
                file: file(name), "This file holds a value of \(store.lastPathComponent), and it is missing.")
        }
        return try Data(contentsOf: file(name))
    }

    /// The folder must exist. The file's content is on disk when this returns; its name is after `synchronize`.
    func write(_ data: Data, named name: String) throws {
        try writing(to: url) { try data.write(to: file(name), options: .withoutOverwriting) }
        if isPrivate { try StoreFiles.makePrivate(file(name).path) }
        try StoreFiles.synchronize(file(name))
    }

    /// Gives this folder a file of another one. Returns false if it has that file already, or the file is gone.
    func adopt(_ name: String, from other: ExternalFolder) throws -> Bool {
        guard !FileManager.default.fileExists(atPath: file(name).path) else { return false }
        try create()
        if link(other.file(name).path, file(name).path) == 0 { return true }
        // Another file system, or one without links. The copy gets its name only once it is whole.
        let scratch = UUID().uuidString
        defer { remove([scratch]) }
        do {
            try write(other.read(name), named: scratch)
        } catch  where !FileManager.default.fileExists(atPath: other.file(name).path) {
            return false
        }
        try writing(to: url) { try FileManager.default.moveItem(at: file(scratch), to: file(name)) }
        return true
    }

    func synchronize() throws {
        for folder in [url, support, support.deletingLastPathComponent()] { try StoreFiles.synchronize(folder) }
    }

    /// A file that cannot be removed only wastes space.
    func remove(_ names: some Sequence<String>) {
        for name in names where Self.isFileName(name) { unlink(file(name).path) }
    }

    /// For a store that no longer has any. The folders go too, unless something else is in them.
    func removeAll() throws {
        for name in try names() { try StoreFiles.remove(file(name).path) }
        for note in PendingFiles.paths(in: self) { try StoreFiles.remove(note) }
        for folder in [url, support] { rmdir(folder.path) }
    }

    /// Gives a file a new name that no row has, and returns that. Nil if it cannot be renamed.
    func setAside(_ name: String) -> String? {
        let scratch = UUID().uuidString
        return Self.isFileName(name) && rename(file(name).path, file(scratch).path) == 0 ? scratch : nil
    }

    /// Foundation's own errors name neither the file nor the cause.
    func writing(to target: URL, _ body: () throws -> Void) throws {
        do {
            try body()
        } catch let error as NSError {
            let cause = error.userInfo[NSUnderlyingErrorKey] as? any Error ?? error
            throw (ErrorCode(rawValue: error.code) ?? .fileWriteUnknown).error(
                file: target, "A value of \(store.lastPathComponent) cannot be written: \(cause.localizedDescription)",
                userInfo: [NSUnderlyingErrorKey: error])
        }
    }

    var isPrivate: Bool { isForPrivateStore || StoreFiles.isOpenToOthers(store.path) == false }

    func create() throws {
        // If this fails, the next call names the cause.
        if isPrivate { for folder in [support, url] { mkdir(folder.path, 0o700) } }
        try writing(to: url) { try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true) }
    }

    private func file(_ name: String) -> URL { url.appendingPathComponent(name, isDirectory: false) }

    /// Names come from the store, and must not lead out of the folder.
    private static func isFileName(_ name: String) -> Bool { name.utf8.count == 36 && UUID(uuidString: name) != nil }
}
