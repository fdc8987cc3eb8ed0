import Foundation
import OpenCoreDataFoundation

/// The folder that the adapter writes to. It keeps a record of its own files, and changes no others.
struct OutputFolder {
    let url: URL

    private var record: URL { url.child(PortedTarget.record) }

    /// Leaves exactly these files, by relative path. One that has the right bytes is not touched, so it is not rebuilt.
    func update(to files: [String: Data]) throws {
        let owned = Set((try? JSONDecoder().decode([String].self, from: Data(contentsOf: record))) ?? [])
        let changed = files.filter { (try? Data(contentsOf: url.child($0.key))) != $0.value }
        for path in changed.keys.sorted()
        where !owned.contains(path) && FileManager.default.fileExists(atPath: url.child(path).path) {
            throw ErrorCode.fileWriteFileExists.error(
                file: url.child(path), "This file is not the adapter's to replace. Choose an empty output folder.")
        }
        // Recorded first, so that a run that is cut short leaves nothing unaccounted for.
        try write(record: owned.union(files.keys))
        for (path, data) in changed { try write(data, to: url.child(path)) }
        for path in owned.subtracting(files.keys) where !path.split(separator: "/").contains("..") { try remove(path) }
        try write(record: Set(files.keys))
    }

    private func write(record paths: Set<String>) throws {
        let data = try JSONEncoder().encode(paths.sorted())
        if (try? Data(contentsOf: record)) != data { try write(data, to: record) }
    }

    /// Replacing a file also changes the date of its folder, which is how SwiftPM sees that a `.momd` changed.
    private func write(_ data: Data, to file: URL) throws {
        try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try data.write(to: file, options: .atomic)
    }

    private func remove(_ path: String) throws {
        let file = url.child(path)
        if FileManager.default.fileExists(atPath: file.path), !file.isFolder {
            try FileManager.default.removeItem(at: file)
        }
        // A `.momd` goes with its last file. The call leaves a folder that still has any.
        if path.contains("/") { rmdir(file.deletingLastPathComponent().path) }
    }
}
