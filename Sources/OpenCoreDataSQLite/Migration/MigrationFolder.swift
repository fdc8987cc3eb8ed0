import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

/// The hidden folder beside a store in which a migration or a `KeyChange` keeps its intermediate stores, and a note of
/// the external files that are left over if it is killed. Only the holder of the store's write lock may touch it.
struct MigrationFolder {
    /// External files of the store that no object needs, depending on whether the migration was committed.
    private struct Leftovers: Codable {
        /// By `StoreMetadata.state`.
        var names: [String: [String]]
    }

    private let store: StoreFiles
    private let url: URL

    init(for store: StoreFiles) {
        self.store = store
        let file = URL(fileURLWithPath: store.path)
        url = file.deletingLastPathComponent().appendingPathComponent(".\(file.lastPathComponent)-migration")
    }

    var exists: Bool { StoreFiles.Status(path: url.path) != nil }

    /// Nil if there is none.
    var note: Data? { try? Data(contentsOf: leftovers) }

    /// Creates the location of an intermediate store, with its own folder for external files.
    func makePlace() throws -> StoreFiles {
        try create()
        return StoreFiles(url.appendingPathComponent("\(UUID().uuidString).sqlite"))
    }

    func remove(_ place: StoreFiles) {
        try? place.removeDatabase()
        try? FileManager.default.removeItem(at: place.external.support)
    }

    /// Removes the intermediate stores, and keeps the note of leftover files.
    func removePlaces() {
        let names = (try? FileManager.default.contentsOfDirectory(atPath: url.path)) ?? []
        for name in names where name != leftovers.lastPathComponent {
            try? FileManager.default.removeItem(at: url.appendingPathComponent(name))
        }
    }

    /// Records which external files to delete if the migration is rolled back, and which if it commits. Call it before
    /// adding the files.
    func note(added: Set<String>, before: StoreMetadata, released: Set<String>, after: StoreMetadata) throws {
        guard !added.isEmpty || !released.isEmpty, before.state != after.state else { return }
        try write(Leftovers(names: [before.state: Array(added), after.state: Array(released)]))
    }

    /// Says which files are not needed once the store is encrypted.
    func note(plainFiles: Set<String>, of metadata: StoreMetadata) throws {
        guard !plainFiles.isEmpty else { return }
        try write(Leftovers(names: [metadata.encryptedState: Array(plainFiles)]))
        for flushed in [leftovers, url] { try StoreFiles.synchronize(flushed) }
    }

    /// Removes the folder, and the external files that a store with this metadata does not need.
    func sweep(for metadata: StoreMetadata, isEncrypted: Bool = false) {
        guard exists else { return }
        let noted = note.flatMap { try? JSONDecoder().decode(Leftovers.self, from: $0) }
        for state in [metadata.state] + (isEncrypted ? [metadata.encryptedState] : []) {
            if let names = noted?.names[state] { store.external.release(Set(names)) }
        }
        try? FileManager.default.removeItem(at: url)
    }

    private var leftovers: URL { url.appendingPathComponent("leftovers.json") }

    private func write(_ note: Leftovers) throws {
        try create()
        // An earlier note must last until this one is whole.
        let draft = url.appendingPathComponent(UUID().uuidString).path
        try StoreFiles.write(JSONEncoder().encode(note), to: permissions.createFile(at: draft), at: draft)
        guard rename(draft, leftovers.path) == 0 else { throw StoreFiles.systemError(leftovers.path, "written") }
    }

    private func create() throws { try permissions.createFolder(at: url.path) }

    /// For the store's owner alone, who must be able to clear up after a run as root.
    private var permissions: FilePermissions {
        store.permissions?.removing(StoreFiles.sharedRights) ?? FilePermissions()
    }
}

extension StoreMetadata {
    /// Tells a store before a migration from the same store after it.
    fileprivate var state: String { "\(identifier) \((entityHashes ?? [:]).versionChecksum)" }

    fileprivate var encryptedState: String { "\(state) encrypted" }
}
