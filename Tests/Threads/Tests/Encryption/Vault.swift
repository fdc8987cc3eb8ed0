import CoreData
import OpenCoreDataTestSupport
import Testing

/// Raw keys, since deriving one from a passphrase is slow on purpose.
enum Key: String, CaseIterable {
    case plain, first, second

    var data: Data? { self == .plain ? nil : Data(repeating: self == .first ? 0xA1 : 0xB2, count: 32) }

    /// As `coredata` takes it.
    var text: String? { data.map { "x'" + $0.map { String($0, radix: 16) }.joined() + "'" } }

    func options(_ others: [String: Any] = [:]) -> [String: Any] {
        var options = others
        if let data { options[NSSQLiteEncryptionKeyOption] = data }
        return options
    }

    /// For a copy, which would otherwise have its source's key.
    func copyOptions(_ others: [String: Any] = [:]) -> [String: Any] {
        options(others.merging([NSSQLiteEncryptionKeyOption: NSNull()]) { $1 })
    }
}

/// A store in a folder of its own, whose values can be recognised in any file.
struct Vault {
    static let secret: String = "CLASSIFIED"
    /// Large enough for an external file.
    static let scan: Data = Data(String(repeating: secret, count: 14_000).utf8)

    static var model: ModelBuilder {
        ModelBuilder.items.attribute("Item", "scan", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
    }

    let directory: TemporaryDirectory

    var url: URL { directory.file("Store.sqlite") }

    /// Without a store.
    init() throws { directory = try TemporaryDirectory() }

    init(_ key: Key, _ options: [String: Any] = [:]) throws {
        try self.init()
        let peer = try open(key, options)
        try Self.fill(peer.context)
        try peer.close()
    }

    static func fill(_ context: NSManagedObjectContext) throws {
        try context.performAndWait {
            context.add("Item", "\(secret) large", ["scan": scan])
            context.add("Item", "\(secret) small", ["scan": Data(secret.utf8)])
            try context.save()
        }
    }

    static func isWhole(_ context: NSManagedObjectContext, scan: Data = scan) throws -> Bool {
        try context.performAndWait {
            let items = try context.all("Item")
            return items.labels == ["\(secret) large", "\(secret) small"]
                && items.map { $0["scan"] as? Data } == [scan, Data(secret.utf8)]
        }
    }

    func open(_ key: Key, _ options: [String: Any] = [:], model: ModelBuilder = model) throws -> Peer {
        try Peer(url, model: model.build(), key.options(options))
    }

    func isWhole(with key: Key, model: ModelBuilder = model, scan: Data = scan) throws -> Bool {
        let peer = try open(key, model: model)
        defer { try? peer.close() }
        return try Self.isWhole(peer.context, scan: scan)
    }

    func replace(_ key: Key, with source: Vault, _ sourceKey: Key, _ options: [String: Any] = [:]) throws {
        try NSPersistentStoreCoordinator(managedObjectModel: NSManagedObjectModel()).replacePersistentStore(
            at: url, destinationOptions: key.copyOptions(options), withPersistentStoreFrom: source.url,
            sourceOptions: sourceKey.options(), type: .sqlite)
    }

    func changeKey(from old: Key, to new: Key, _ options: [String: Any] = [:]) throws {
        try replace(new, with: self, old, options)
    }

    /// Of files and folders, at any depth.
    func paths() throws -> [String] { try FileManager.default.subpathsOfDirectory(atPath: directory.url.path).sorted() }

    func contents() throws -> [String: Data] {
        try paths().reduce(into: [:]) { $0[$1] = try? Data(contentsOf: directory.file($1)) }
    }

    /// The files that show a value or a table's name.
    func readableFiles() throws -> [String] {
        let marks = [Self.secret, "ZITEM"].map { Data($0.utf8) }
        return try contents().filter { file in marks.contains { file.value.range(of: $0) != nil } }.keys.sorted()
    }
}
