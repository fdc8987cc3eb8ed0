import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A store that a coordinator has opened. For a back end of your own, subclass `NSIncrementalStore`.
///
/// Unchecked because `entities` is set before it is shared, and what changes later is behind a lock.
open class NSPersistentStore: NSObject, @unchecked Sendable {
    /// A built-in type of store, or one that a class was registered for.
    public struct StoreType: RawRepresentable, Hashable, Sendable {
        /// The name that `NSStoreTypeKey` has in the metadata.
        public var rawValue: String

        /// Any name is taken. An unknown one throws when it is used.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// A schema on a server, for programs that depend on `CoreDataPostgres`. This is an addition to Apple's API.
        public static let postgreSQL: StoreType = .init(rawValue: NSPostgreSQLStoreType)
        /// A file in Apple's layout.
        public static let sqlite: StoreType = .init(rawValue: NSSQLiteStoreType)
        /// Rows in memory, which go with the store.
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
        var url: URL?
        var type: String = ""
        var tag: Int = 0
        var origin: StoreOrigin?
        var isReadOnly: Bool = false
        var tracksHistory: Bool = false
        /// As last read, for when the store can no longer be asked.
        var metadata: StoreMetadata = StoreMetadata([:])
        var unsavedMetadata: UnsavedMetadata?
    }

    /// `PF_DEFAULT_CONFIGURATION_NAME` for a store that was added without a configuration.
    open private(set) var configurationName: String
    /// As they were given, with the encryption key if there is one. Keep them out of logs.
    open private(set) var options: [AnyHashable: Any]?

    /// The entities of its configuration, or nil for all.
    private var entities: Set<Int>?
    private let state: Lock<State>
    private let opened: Lock<(any Store)?> = Lock(nil)

    /// A coordinator calls this for a registered class, and then `loadMetadata()`.
    public init(
        persistentStoreCoordinator root: NSPersistentStoreCoordinator?, configurationName name: String?, at url: URL,
        options: [AnyHashable: Any]? = nil
    ) {
        configurationName = name ?? NSManagedObjectModel.defaultConfigurationName
        self.options = options
        state = Lock(State(coordinator: root, url: url))
    }

    deinit { backing?.close() }

    /// Nil for an incremental store.
    final var backing: (any Store)? { opened.withLock { $0 } }

    /// As it was given. A store that was added without one has a made-up one, of the scheme `memory`.
    ///
    /// Setting it does what the coordinator's `setURL(_:for:)` does.
    open var url: URL? {
        get { state.withLock { $0.url } }
        set {
            guard let newValue, let coordinator = persistentStoreCoordinator, backing != nil else {
                return state.withLock { $0.url = newValue }
            }
            coordinator.setURL(newValue, for: self)
        }
    }

    /// The type under which it was added.
    open var type: String { state.withLock { $0.type } }

    /// The UUID in the URIs of its objects: its metadata's `NSStoreUUIDKey`.
    ///
    /// Setting it changes the metadata. A store that is open keeps the identifier that its objects have until it closes.
    open var identifier: String! {
        get { state.withLock { $0.origin?.identifier } ?? metadata?[NSStoreUUIDKey] as? String }
        set { metadata[NSStoreUUIDKey] = newValue }
    }

    /// Nil once the store is removed.
    open var persistentStoreCoordinator: NSPersistentStoreCoordinator? { state.withLock { $0.coordinator } }

    /// Whether saves are refused. A store that was opened read-only refuses them whatever this is set to.
    open var isReadOnly: Bool {
        get { state.withLock { $0.isReadOnly } }
        set { state.withLock { $0.isReadOnly = newValue } }
    }

    /// Property-list values, written by the next save of any context. Core Data's own keys cannot be removed.
    ///
    /// An incremental store keeps its metadata here. The coordinator's `setMetadata(_:for:)` has it saved.
    open var metadata: [String: Any]! {
        get {
            let stored = try? backing?.metadata()
            return state.withLock { state in
                state.metadata = stored ?? state.metadata
                return backing == nil ? state.metadata : state.unsavedMetadata?.value ?? state.metadata
            }.values
        }
        set {
            let given = StoreMetadata(newValue ?? [:])
            state.withLock { state in
                guard backing == nil else {
                    return state.unsavedMetadata = UnsavedMetadata(given.keepingFormerVersions(of: state.metadata))
                }
                // An incremental store writes its metadata itself, from here.
                let own = state.metadata.values.filter { [NSStoreTypeKey, NSStoreUUIDKey].contains($0.key) }
                state.metadata = StoreMetadata(given.values.merging(own) { given, _ in given })
            }
        }
    }

    /// A subclass opens or creates its storage here, and sets `metadata` with `NSStoreTypeKey` and `NSStoreUUIDKey`.
    open func loadMetadata() throws {
        guard let backing else { throw unimplemented("loadMetadata()") }
        let stored = try backing.metadata()
        state.withLock { $0.metadata = stored }
    }

    /// Called once the store is among the coordinator's.
    open func didAdd(to coordinator: NSPersistentStoreCoordinator) {}

    /// Called before the store leaves the coordinator.
    open func willRemove(from coordinator: NSPersistentStoreCoordinator?) {}

    /// Reads a SQLite store's metadata without changing the file.
    open class func metadataForPersistentStore(with url: URL) throws -> [String: Any] {
        try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: url)
    }

    /// Writes a SQLite store's metadata at once.
    open class func setMetadata(_ metadata: [String: Any]?, forPersistentStoreAt url: URL) throws {
        try NSPersistentStoreCoordinator.setMetadata(metadata, type: .sqlite, at: url)
    }

    /// The class to which `NSMigrationManager` hands the migration of a store of this class.
    open class func migrationManagerClass() -> AnyClass { NSMigrationManager.self }

    open override var description: String { "<NSPersistentStore: \(type) \(url?.shown ?? "")>" }

    /// Made on first use, which fixes the identifier. An incremental store may need it while it loads.
    final var origin: StoreOrigin {
        if let origin = state.withLock({ $0.origin }) { return origin }
        let custom = self as? NSIncrementalStore
        let identifier = backing?.identifier ?? identifier ?? custom?.newIdentifier ?? UUID().uuidString
        return state.withLock { state in
            let origin =
                state.origin
                ?? StoreOrigin(
                    self, identifier: identifier, tag: state.tag, references: custom?.references,
                    registrations: custom?.makeRegistrationLog())
            state.origin = origin
            return origin
        }
    }

    final var member: GroupMember { GroupMember(tag: origin.tag, entities: entities) }

    /// Whether it was opened with `NSPersistentHistoryTrackingKey`.
    final var tracksHistory: Bool { state.withLock { $0.tracksHistory } }

    final var unsavedMetadata: UnsavedMetadata? { state.withLock { $0.unsavedMetadata } }

    /// What messages call it.
    final var label: String { url?.shown ?? type }

    final func isAt(_ other: URL) -> Bool {
        guard let url, url.isFileURL, other.isFileURL else { return url == other }
        return url.resolvingSymlinksInPath() == other.resolvingSymlinksInPath()
    }

    /// - Parameter tag: What tells its keys from those of the coordinator's other stores.
    final func open(_ request: StoreRequest, schema: Schema, tag: Int) throws {
        entities = request.entityNames(in: schema).map { Set($0.compactMap { schema.entity(named: $0)?.index }) }
        let backing = request.customClass == nil ? try request.open(schema: schema) : nil
        opened.withLock { $0 = backing }
        state.withLock { [type = request.type, options = request.sqliteOptions] state in
            (state.type, state.tag, state.tracksHistory) = (type, tag, options.tracksHistory)
            state.isReadOnly = state.isReadOnly || options.isReadOnly
        }
        try loadMetadata()
        try (self as? NSIncrementalStore)?.checkMetadata(for: request)
        try startTracking(as: request)
    }

    /// Goes on with the same store at another place.
    ///
    /// - Returns: What it has read and written so far, which the caller closes once nothing leads there.
    /// - Throws: An error if no store is there, or another one.
    final func reopen(at url: URL, schema: Schema) throws -> (any Store)? {
        let request = try StoreRequest(type: type, configuration: namedConfiguration, url: url, options: options)
        guard request.isDurable else {
            state.withLock { $0.url = url }
            return nil
        }
        let found = try NSPersistentStoreCoordinator.metadataForPersistentStore(ofType: type, at: url, options: options)
        guard found[NSStoreUUIDKey] as? String == identifier else {
            throw try request.error(.storeOperation, "This is another store than \(label), and no copy of it.")
        }
        let new = try request.open(schema: schema)
        state.withLock { $0.url = url }
        let old = opened.withLock { exchange(&$0, with: new) }
        try startTracking(as: request)
        return old
    }

    /// Makes the next save reach an incremental store, even with no changed object.
    final func noteUnsaved(_ metadata: [String: Any]) {
        let unsaved = UnsavedMetadata(StoreMetadata(metadata))
        state.withLock { $0.unsavedMetadata = unsaved }
    }

    final func didSave(_ metadata: UnsavedMetadata?) {
        state.withLock { if $0.unsavedMetadata === metadata { $0.unsavedMetadata = nil } }
    }

    final func requireWritable(_ written: some Sequence<Entity>) throws {
        guard !isReadOnly else {
            throw ErrorCode.fileWriteNoPermission.error("The store \(label) is read-only, so nothing was saved.")
        }
        guard let entities, let foreign = written.first(where: { !entities.contains($0.index) }) else { return }
        throw ErrorCode.incompatibleSchema.error(
            "The entity \(foreign.name) is not in the store's configuration \"\(configurationName)\", so it cannot be saved."
        )
    }

    final func unimplemented(_ method: String) -> NSError {
        ErrorCode.unsupportedRequestType.error("\(Self.self) has to override \(method).")
    }

    final func close() {
        state.withLock { $0.coordinator = nil }
        backing?.close()
    }
}
