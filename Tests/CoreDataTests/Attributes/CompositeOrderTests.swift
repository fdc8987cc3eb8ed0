import CoreData
import OpenCoreDataTestSupport
import Testing

/// A version hash leaves out the names, the nesting and the order of a composite's parts, but columns depend on them.
struct CompositeOrderTests {
    private let directory: TemporaryDirectory
    private let url: URL

    private static func stop(_ name: String, formerly: String? = nil) -> NSAttributeDescription {
        .composite(name, [.element("town", .string)]) { $0.renamingIdentifier = formerly }
    }

    private static func model(_ stops: NSAttributeDescription..., extra: Bool = false) -> NSManagedObjectModel {
        (extra ? ModelBuilder.items : ModelBuilder()).add(.composite("route", stops)).build()
    }

    init() throws {
        directory = try TemporaryDirectory()
        url = directory.file("Store.sqlite")
        let peer = try Peer(url, model: Self.model(Self.stop("from"), Self.stop("to")))
        try peer.context.performAndWait {
            peer.context.add("Item", "a", ["route": ["from": ["town": "Ely"], "to": ["town": "Bern"]]])
            try peer.context.save()
        }
        try peer.close()
    }

    @Test func reorderedElementsKeepTheirValues() throws {
        #expect(try towns("from", "to", in: Self.model(Self.stop("to"), Self.stop("from"))) == ["Ely", "Bern"])
        let migrated = Self.model(Self.stop("to"), Self.stop("from"), extra: true)
        #expect(try towns("from", "to", in: migrated) == ["Ely", "Bern"])
        #expect(try plainSQL(url, "SELECT ZTOWN, ZTOWN1 FROM ZITEM") == ["Bern|Ely"])
    }

    @Test(arguments: [false, true]) func renamedElementsKeepTheirValues(isReadOnly: Bool) throws {
        let model = Self.model(Self.stop("end", formerly: "to"), Self.stop("start", formerly: "from"))
        #expect(try towns("start", "end", in: model, isReadOnly: isReadOnly) == ["Ely", "Bern"])
    }

    @Test func aRenameWithoutAnIdentifierSurvivesTheNextMigration() throws {
        for extra in [false, true] {
            let model = Self.model(Self.stop("start"), Self.stop("to"), extra: extra)
            #expect(try towns("start", "to", in: model) == ["Ely", "Bern"])
        }
    }

    private func towns(_ stops: String..., in model: NSManagedObjectModel, isReadOnly: Bool = false) throws -> [String?]
    {
        let peer = try Peer(url, model: model, isReadOnly ? [NSReadOnlyPersistentStoreOption: true] : Peer.migrating)
        defer { withExtendedLifetime(directory) { try? peer.close() } }
        return try peer.context.performAndWait {
            let item = try peer.context.one("Item", "a")
            return stops.map { item.value(forKeyPath: "route.\($0).town") as? String }
        }
    }
}
