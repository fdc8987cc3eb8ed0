import Foundation
import OpenCoreDataFoundation

/// The folder of a managed document, in Apple's layout.
struct DocumentPackage {
    let url: URL
    let storeName: String

    var storeURL: URL {
        url.appendingPathComponent("StoreContent", isDirectory: true).appendingPathComponent(storeName)
    }

    var additionalContentURL: URL { url.appendingPathComponent("AdditionalContent") }

    /// Holds the former additional content for the moment in which new content takes its place.
    private var retiredURL: URL { url.appendingPathComponent(".AdditionalContent.old") }

    /// The inner one first.
    private var folders: [URL] { [storeURL.deletingLastPathComponent(), url] }

    var modificationDate: Date? {
        [storeURL.path, storeURL.path + "-wal", additionalContentURL.path]
            .compactMap { try? FileManager.default.attributesOfItem(atPath: $0)[.modificationDate] as? Date }.max()
    }

    func requireStore() throws {
        guard Self.exists(url) else {
            throw ErrorCode.fileReadNoSuchFile.error(file: url, "There is no document here. Save one for creating.")
        }
        guard Self.exists(storeURL) else {
            throw ErrorCode.fileReadCorrupt.error(
                file: url, "This is not a document: it has no StoreContent/\(storeName).")
        }
    }

    /// Two instances that create at the same moment share the one store.
    func create(allowingExisting: Bool) throws {
        guard allowingExisting || !Self.exists(storeURL) else {
            throw ErrorCode.fileWriteFileExists.error(file: url, "There is a document here already. Open it instead.")
        }
        try FileManager.default.createDirectory(
            at: storeURL.deletingLastPathComponent(), withIntermediateDirectories: true)
    }

    /// Before this gets a copy of another package: closes its folders to the group and to others, if they cannot
    /// enter the other's.
    func narrowRights(toThoseOf source: DocumentPackage) throws {
        for (original, folder) in zip(source.folders, folders) {
            var (allowed, own) = (stat(), stat())
            guard stat(original.path, &allowed) == 0, stat(folder.path, &own) == 0 else { continue }
            let denied: mode_t = (allowed.st_mode & 0o010 == 0 ? 0o070 : 0) | (allowed.st_mode & 0o001 == 0 ? 0o007 : 0)
            guard own.st_mode & denied == 0 || chmod(folder.path, own.st_mode & 0o7777 & ~denied) == 0 else {
                throw Self.systemError(at: url, "The document cannot be made as private as its original")
            }
        }
    }

    /// Keeps apps from taking the folder of a failed creation for a document.
    func removeIfEmpty() {
        guard !Self.exists(storeURL) else { return }
        for folder in folders { rmdir(folder.path) }
    }

    /// Calls the body if there is additional content, while no other instance can replace that.
    func readAdditionalContent(_ read: (URL) throws -> Void) throws {
        try locked {
            // A crash came between the two moves of a replacement.
            if !Self.exists(additionalContentURL), Self.exists(retiredURL) {
                try Self.move(retiredURL, to: additionalContentURL)
            }
            if Self.exists(additionalContentURL) { try read(additionalContentURL) }
        }
    }

    /// Lets the body write new additional content beside the old. Nothing is replaced until `Draft.commit()`.
    func draftAdditionalContent(_ write: (URL) throws -> Void) throws -> Draft {
        let draft = Draft(package: self)
        try FileManager.default.createDirectory(at: draft.folder, withIntermediateDirectories: false)
        try write(draft.contentURL)
        return draft
    }

    /// Removes its files when it is released.
    final class Draft {
        fileprivate let folder: URL
        private let package: DocumentPackage

        fileprivate init(package: DocumentPackage) {
            self.package = package
            folder = package.url.appendingPathComponent(".Draft-\(UUID().uuidString)", isDirectory: true)
        }

        deinit { try? FileManager.default.removeItem(at: folder) }

        fileprivate var contentURL: URL {
            folder.appendingPathComponent(package.additionalContentURL.lastPathComponent)
        }

        /// - Parameter removingOld: Whether the old content goes even if nothing new was written.
        func commit(removingOld: Bool = false) throws {
            let hasContent = DocumentPackage.exists(contentURL)
            guard hasContent || removingOld else { return }
            try flush()
            try package.locked {
                if DocumentPackage.exists(package.additionalContentURL) {
                    try? FileManager.default.removeItem(at: package.retiredURL)
                    try DocumentPackage.move(package.additionalContentURL, to: package.retiredURL)
                }
                if hasContent { try DocumentPackage.move(contentURL, to: package.additionalContentURL) }
                try? FileManager.default.removeItem(at: package.retiredURL)
            }
        }

        /// The new content must be on the disk before the old goes.
        private func flush() throws {
            for path in try FileManager.default.subpathsOfDirectory(atPath: folder.path) {
                let file = open(
                    folder.appendingPathComponent(path).path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                guard file >= 0 else { continue }
                defer { close(file) }
                guard fsync(file) == 0 else {
                    throw DocumentPackage.systemError(at: package.url, "The additional content cannot be written")
                }
            }
        }
    }

    private func locked(_ body: () throws -> Void) throws {
        let folder = open(url.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
        guard folder >= 0 else { throw Self.systemError(at: url, "The document cannot be opened") }
        defer { close(folder) }
        while flock(folder, LOCK_EX) != 0 {
            guard errno == EINTR else { throw Self.systemError(at: url, "The document cannot be locked") }
        }
        try body()
    }

    private static func exists(_ url: URL) -> Bool { FileManager.default.fileExists(atPath: url.path) }

    private static func move(_ source: URL, to destination: URL) throws {
        guard rename(source.path, destination.path) == 0 else {
            throw systemError(at: destination, "It cannot be replaced")
        }
    }

    private static func systemError(at url: URL, _ problem: String) -> NSError {
        let number = errno
        let code: ErrorCode =
            number == ENOSPC
            ? .fileWriteOutOfSpace : [EACCES, EROFS].contains(number) ? .fileWriteNoPermission : .fileWriteUnknown
        return code.error(file: url, "\(problem): \(String(cString: strerror(number))).")
    }
}
