import CoreData
import OpenCoreDataTestSupport
import Testing

/// A store that an earlier version of a model has written, and closed.
final class OldStore {
    static var plain: [String: Any] { [NSSQLitePragmasOption: ["synchronous": "off"]] }
    static var automatic: [String: Any] {
        plain.merging([
            NSMigratePersistentStoresAutomaticallyOption: true, NSInferMappingModelAutomaticallyOption: true,
        ]) { $1 }
    }

    let directory: TemporaryDirectory
    let model: NSManagedObjectModel

    init(_ builder: ModelBuilder, options: [String: Any] = plain, fill: (NSManagedObjectContext) throws -> Void) throws
    {
        directory = try TemporaryDirectory()
        model = builder.build()
        try open(model, options: options) { context in
            try fill(context)
            try context.save()
        }
    }

    var url: URL { directory.file("Store.sqlite") }

    var externalFiles: [String] {
        (try? FileManager.default.contentsOfDirectory(atPath: directory.file(".Store_SUPPORT/_EXTERNAL_DATA").path))
            ?? []
    }

    /// Every statement that made the store, and every row.
    var contents: [String] {
        get throws {
            let tables = try plainSQL(url, "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")
            return try plainSQL(url, "SELECT sql FROM sqlite_master ORDER BY name") + externalFiles.sorted()
                + tables.flatMap { try plainSQL(url, "SELECT * FROM \"\($0)\"") }
        }
    }

    @discardableResult
    func open<Result>(
        _ model: NSManagedObjectModel, options: [String: Any] = plain, _ body: (NSManagedObjectContext) throws -> Result
    ) throws -> Result {
        let peer = try Peer(url, model: model, options)
        defer { try? peer.close() }
        return try peer.context.performAndWait { try body(peer.context) }
    }

    /// Opens it with automatic migration, and checks that it has the tables, indexes and triggers of a new store.
    func migrate(to builder: ModelBuilder, _ body: (NSManagedObjectContext) throws -> Void = { _ in }) throws {
        let model = builder.build()
        try open(model, options: Self.automatic, body)
        let fresh = directory.file("Fresh-\(UUID()).sqlite")
        try Peer(fresh, model: model, Self.plain).close()
        #expect(try Self.structure(of: url) == Self.structure(of: fresh))
    }

    /// The error of a migration that must fail and leave the store as it was.
    func refusal(_ attempt: () throws -> Any) throws -> NSError {
        let before = try contents
        let error = try cocoaError(attempt)
        #expect(try contents == before)
        #expect(
            try !FileManager.default.contentsOfDirectory(atPath: directory.url.path).contains {
                $0.hasSuffix("-migration")
            })
        return error
    }

    func refusal(of builder: ModelBuilder, options: [String: Any] = automatic) throws -> NSError {
        try refusal { try open(builder.build(), options: options) { _ in } }
    }

    private static func structure(of url: URL) throws -> [String] {
        try plainSQL(
            url,
            """
            SELECT m.name, c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c \
            WHERE m.type = 'table' AND m.name NOT LIKE 'A%' ORDER BY 1, 2
            """, "SELECT sql FROM sqlite_master WHERE type <> 'table' AND tbl_name NOT LIKE 'A%' ORDER BY name",
            "SELECT Z_ENT, Z_NAME, Z_SUPER FROM Z_PRIMARYKEY WHERE Z_ENT < 16000", "PRAGMA integrity_check")
    }
}

extension ModelBuilder {
    /// Gives an entity, or one of its properties, a renaming identifier.
    func renamed(_ entity: String, _ property: String? = nil, from identifier: String) -> ModelBuilder {
        self.entity(entity) { description in
            guard let property else { return description.renamingIdentifier = identifier }
            description.propertiesByName[property]?.renamingIdentifier = identifier
        }
    }
}
