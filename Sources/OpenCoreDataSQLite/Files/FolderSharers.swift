import Foundation
import OpenCoreDataFoundation

/// The other stores that use a store's `ExternalFolder`. Apple names the folder without the store's extension, so
/// `Store.backup` has the same one as `Store.sqlite`, and may name the same files.
final class FolderSharers: Sendable {
    private struct Reading {
        let state: [StoreFiles.Status?]
        let names: Set<String>
    }

    /// A save does not wait long for another store's lock.
    private static let busyTimeout: TimeInterval = 0.25

    private let store: URL
    /// By path. A backup seldom changes, so it need not be searched at each save.
    private let readings: Lock<[String: Reading]> = Lock([:])

    init(of store: URL) { self.store = store }

    /// A file that this user may not read counts as a store.
    var stores: [StoreFiles] {
        let (folder, stem) = (store.deletingLastPathComponent(), store.deletingPathExtension().lastPathComponent)
        let names = (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? []
        let ownPath = StoreFiles(store).path
        return names.filter { $0.hasPrefix(stem) && !StoreFiles.logSuffixes.contains(where: $0.hasSuffix) }
            .map { StoreFiles(folder.appendingPathComponent($0, isDirectory: false)) }
            .filter { $0.url.deletingPathExtension().lastPathComponent == stem && $0.path != ownPath }
            .filter { $0.hasSQLiteHeader || $0.status?.isRegular == true && !$0.allows(R_OK) }
    }

    /// The files that none of the stores names. Nil if one of them cannot be read.
    func unneeded(among names: Set<String>) -> Set<String>? {
        try? stores.reduce(names) { try $0.subtracting(externalNames(of: $1)) }
    }

    private func externalNames(of other: StoreFiles) throws -> Set<String> {
        let state = [other.status, other.logStatus]
        if let reading = readings.withLock({ $0[other.path] }), reading.state == state { return reading.names }
        var options = SQLiteOptions()
        options.timeout = Self.busyTimeout
        let names = try ReaderPool.inspect(other, options: options, recovering: false) { try $0.externalNames() }
        readings.withLock { $0[other.path] = Reading(state: state, names: names) }
        return names
    }
}
