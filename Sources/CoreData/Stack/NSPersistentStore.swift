import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Synchronization

/// A store that a coordinator has opened.
///
/// Unchecked because its options are never changed, and the rest is behind a lock.
open class NSPersistentStore: NSObject, @unchecked Sendable {
    public struct StoreType: RawRepresentable, Hashable, Sendable {
        public var rawValue: String

        public init(rawValue: String) { self.rawValue = rawValue }

        public static let sqlite: StoreType = .init(rawValue: NSSQLiteStoreType)
        public static let inMemory: StoreType = .init(rawValue: NSInMemoryStoreType)
        /// Using it throws `NSPersistentStoreInvalidTypeError`.
        public static let binary: StoreType = .init(rawValue: NSBinaryStoreType)
    }

    /// Metadata that waits for the next save. A newer one may replace it while that save runs.
    final class UnsavedMetadata: Sendable {
        let value: StoreMetadata

        init(_ value: StoreMetadata) { self.value = value }
    }

    private struct State {
        weak var coordinator: NSPersistentStoreCoordinator?
        var isReadOnly: Bool
        /// As last read, for when the store can no longer be asked.
        var metadata: StoreMetadata
        var unsavedMetadata: UnsavedMetadata?
    }

    public let type: String
    public let url: URL?
    public let configurationName: String
    public let options: [AnyHashable: Any]?

    final let backing: any Store
    final let origin: StoreOrigin
    /// Whether it was opened with `NSPersistentHistoryTrackingKey`.
    final let tracksHistory: Bool
    /// The entities of its configuration, or nil for all.
    private let entityNames: Set<String>?
    private let state: Mutex<State>

    init(_ request: StoreRequest, schema: Schema, coordinator: NSPersistentStoreCoordinator) throws {
        entityNames = try request.entityNames(in: schema)
        backing = try request.open(schema: schema)
        type = request.type
        url = request.url ?? URL(string: "memory://\(backing.identifier)")
        configurationName = request.configuration ?? NSManagedObjectModel.defaultConfigurationName
        options = request.options
        tracksHistory = request.sqliteOptions.tracksHistory
        origin = StoreOrigin(identifier: backing.identifier)
        state = Mutex(State(coordinator: coordinator, isReadOnly: request.isReadOnly, metadata: try backing.metadata()))
        super.init()
        origin.store = self
        try startTracking(as: request)
    }

    deinit { backing.close() }

    /// The UUID in the URIs of its objects.
    public var identifier: String! { origin.identifier }

    /// Nil once the store is removed.
    public var persistentStoreCoordinator: NSPersistentStoreCoordinator? { state.withLock { $0.coordinator } }

    /// Whether saves are refused. A store that was opened read-only refuses them whatever this is set to.
    public var isReadOnly: Bool {
        get { state.withLock { $0.isReadOnly } }
        set { state.withLock { $0.isReadOnly = newValue } }
    }

    /// Property-list values, written by the next save of any context. Core Data's own keys cannot be removed.
    public var metadata: [String: Any]! {
        get {
            let stored = try? backing.metadata()
            return state.withLock { state in
                state.metadata = stored ?? state.metadata
                return state.unsavedMetadata?.value ?? state.metadata
            }.values
        }
        set {
            let unsaved = UnsavedMetadata(StoreMetadata(newValue ?? [:]))
            state.withLock { $0.unsavedMetadata = unsaved }
        }
    }

    /// Reads a SQLite store's metadata without changing the file.
    public class func metadataForPersistentStore(with url: URL) throws -> [String: Any] {
        try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: url)
    }

    /// Writes a SQLite store's metadata at once.
    public class func setMetadata(_ metadata: [String: Any]?, forPersistentStoreAt url: URL) throws {
        try NSPersistentStoreCoordinator.setMetadata(metadata, type: .sqlite, at: url)
    }

    open override var description: String { "<NSPersistentStore: \(type) \(url?.path ?? "")>" }

    final var unsavedMetadata: UnsavedMetadata? { state.withLock { $0.unsavedMetadata } }

    final func didSave(_ metadata: UnsavedMetadata) {
        state.withLock { if $0.unsavedMetadata === metadata { $0.unsavedMetadata = nil } }
    }

    final func requireWritable(_ entities: some Sequence<Entity>) throws {
        guard !isReadOnly else {
            throw ErrorCode.fileWriteNoPermission.error(
                "The store \(url?.path ?? "") is read-only, so nothing was saved.")
        }
        guard let entityNames, let stranger = entities.first(where: { !entityNames.contains($0.name) }) else { return }
        throw ErrorCode.incompatibleSchema.error(
            "The entity \(stranger.name) is not in the store's configuration \"\(configurationName)\", so it cannot be saved."
        )
    }

    final func close() {
        state.withLock { $0.coordinator = nil }
        backing.close()
    }
}

/// Where an object or an ID comes from. It outlives the store without keeping its files open.
///
/// Unchecked because `store` is set once, before this is shared.
final class StoreOrigin: @unchecked Sendable {
    let identifier: String
    fileprivate(set) weak var store: NSPersistentStore?

    init(identifier: String) { self.identifier = identifier }
}
