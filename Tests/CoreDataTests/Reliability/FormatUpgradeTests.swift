import CoreData
import OpenCoreDataTestSupport
import Testing

/// Stores with composites and a history of inherited properties, which format 2 keeps in another way than format 1.
@Suite(.endsEventually) struct FormatUpgradeTests {
    private static let fixtures: [String] =
        ["Format1.sqlite", "Format2.sqlite"]
        + (TestServer.isRunning ? ["PostgresFormat1.sql", "PostgresFormat2.sql"] : [])
    private static var readOnly: [String: Any] { [NSReadOnlyPersistentStoreOption: true] }

    private let folder: TemporaryDirectory

    init() throws { folder = try TemporaryDirectory(copying: Repository.file("Tests/Stores/Trips")) }

    @Test(arguments: fixtures) func aKeptStoreIsReadWholeBeforeAndAfterItIsUpgraded(fixture: String) throws {
        let url = try store(fixture)
        let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(
            type: url.isFileURL ? .sqlite : .postgreSQL, at: url)
        #expect(try model().isConfiguration(withName: nil, compatibleWithStoreMetadata: metadata))
        let exported = try ChildProcess.tool("export", url.isFileURL ? url.path : url.absoluteString)
        #expect(exported.status == 0)
        for options in [Self.readOnly, [:], Self.readOnly, [:]] {
            let peer = try Peer(url, model: model(), options)
            try check(peer, price: fixture == "Format1.sqlite" ? "1234.56789012346" : Trips.price)
            try peer.close()
        }
        #expect(try ChildProcess.tool("export", url.isFileURL ? url.path : url.absoluteString) == exported)
    }

    @Test(arguments: fixtures) func anUpgradedStoreIsLikeANewOne(fixture: String) throws {
        let url = try store(fixture)
        try Peer(url, model: model(), [:]).close()
        let new = try Peer(url.isFileURL ? folder.file("New.sqlite") : TestServer.newURL(), model: model())
        try new.context.performAndWait { try Trips.write(in: new.context) }
        try check(new, price: Trips.price)
        let columns = "SELECT ZNAME, ZNAME1, ZTOWN, ZTOWN1, ZTOWN2, ZGUIDE1, Z_FOK_GUIDE1 FROM ZTRIP WHERE ZCABIN = 12"
        let hex = url.isFileURL ? "lower(hex(ZCOLUMNS))" : "encode(ZCOLUMNS, 'hex')"
        for url in [url, new.url] {
            #expect(try run(columns, at: url) == ["Bo|Fjords|Oslo|Hull|Bergen|2|2048"])
            let bitmaps = try run("SELECT \(hex) FROM ACHANGE WHERE ZCHANGETYPE = 1 ORDER BY Z_PK", at: url)
            #expect(bitmaps == ["0080", "4040", "0200", "4100"])
        }
    }

    @Test(arguments: fixtures) func aKeptStoreMigratesToAnotherVersion(fixture: String) throws {
        let next = try model()
        next.entitiesByName["Trip"]?.properties.append(NSAttributeDescription.element("added", .string))
        let peer = try Peer(store(fixture), model: next, Peer.migrating)
        try check(peer, price: fixture == "Format1.sqlite" ? "1234.56789012346" : Trips.price)
    }

    @Test(arguments: fixtures.filter { $0.contains("1") }) func aReaderFollowsAnUpgradeOrIsTold(fixture: String) throws
    {
        let url = try store(fixture)
        let reader = try Peer(url, model: model(), Self.readOnly)
        try Peer(url, model: model(), [:]).close()
        guard url.isFileURL else { return try check(reader, price: Trips.price) }
        let error = try reader.context.performAndWait { try cocoaError { try reader.context.all("Trip") } }
        #expect(error.localizedDescription.contains("Open it again"))
    }

    @Test func anUpgradeThatFailsChangesNothing() throws {
        let url = try store("Format1.sqlite")
        try plainSQL(url, "CREATE UNIQUE INDEX mine ON ATRANSACTION (Z_PK)", "PRAGMA journal_mode = DELETE")
        let before = try Data(contentsOf: url)
        let full = [NSSQLitePragmasOption: ["max_page_count": before.count / 4096]]
        #expect(try cocoaError { try Peer(url, model: model(), full) }.code == NSFileWriteOutOfSpaceError)
        #expect(try Data(contentsOf: url) == before)
    }

    /// Only the transactions that a Linux program added to a history of Apple's are in format 1.
    @Test func transactionsOfApplesAreLeftAsTheyAre() throws {
        let url = try store("Format1.sqlite")
        try plainSQL(
            url,
            "INSERT INTO ATRANSACTIONSTRING VALUES (2, 16003, NULL, 'com.example.Trips'), (3, 16003, NULL, 'Trips')",
            "UPDATE ATRANSACTION SET ZBUNDLEIDTS = 2, ZPROCESSIDTS = 3 WHERE Z_PK <= 2",
            "UPDATE ATRANSACTION SET ZBUNDLEIDTS = 2, ZPROCESSIDTS = 2 WHERE Z_PK = 3",
            "UPDATE ACHANGE SET ZCOLUMNS = x'0080' WHERE ZTRANSACTIONID = 2",
            "UPDATE ACHANGE SET ZCOLUMNS = x'4040' WHERE ZTRANSACTIONID = 3", "PRAGMA writable_schema = ON",
            "UPDATE sqlite_master SET sql = replace(sql, '\"', '') WHERE name = 'ATRANSACTION'")
        for options in [Self.readOnly, [:]] { try check(Peer(url, model: model(), options), price: "1234.56789012346") }
    }

    @Test func metadataFromElsewhereDoesNotChangeTheFormat() throws {
        let url = try store("Format1.sqlite")
        let new = try Peer(folder.file("New.sqlite"), model: model())
        try NSPersistentStoreCoordinator.setMetadata(new.store.metadata, type: .sqlite, at: url)
        try check(Peer(url, model: model()), price: "1234.56789012346")
    }

    @Test func aLaterFormatIsRefused() throws {
        let url = try store("Format1.sqlite")
        let later = try PropertyListSerialization.data(
            fromPropertyList: ["_NSOpenCoreDataFormat": 3], format: .binary, options: 0)
        try plainSQL(url, "UPDATE Z_METADATA SET Z_PLIST = x'\(later.map { String(format: "%02x", $0) }.joined())'")
        #expect(try cocoaError { try Peer(url, model: model()) }.localizedDescription.contains("a later release"))
    }

    private func model() throws -> NSManagedObjectModel {
        try NSManagedObjectModel(validatingContentsOf: folder.file("Model.xcdatamodel"))
    }

    private func store(_ fixture: String) throws -> URL {
        fixture.hasSuffix(".sql") ? try PostgresFormatTests.load(folder.file(fixture)) : folder.file(fixture)
    }

    private func run(_ query: String, at url: URL) throws -> [String] {
        try url.isFileURL ? plainSQL(url, query) : serverSQL(url, query)
    }

    private func check(_ peer: Peer, price: String) throws {
        let context = peer.context
        try context.performAndWait {
            #expect(try (context.all("Trip") + context.all("Guide")).map(Self.summary) == Trips.objects)
            #expect(try context.one("Trip", "Alps")["price"] as? NSDecimalNumber == NSDecimalNumber(string: price))
            let changes = try context.history().dropFirst().flatMap { $0.changes ?? [] }.map { change in
                let words = change.updatedProperties?.map(\.name) ?? change.tombstone?.map { "\($0)=\($1)" } ?? []
                return (["\(change.changeType)", change.changedObjectID.entity.name ?? ""] + words.sorted()).joined(
                    separator: " ")
            }
            #expect(changes == Trips.history)
        }
    }

    private static func summary(of object: NSManagedObject) -> String {
        func parts(_ key: String, _ value: Any) -> [String] {
            (value as? [String: Any])?.flatMap { parts("\(key).\($0)", $1) }
                ?? ["\(key)=\(key.hasSuffix("guide") ? value as? Bool ?? value : value)"]
        }
        let attributes = object.entity.attributesByName.keys.filter { !["name", "price"].contains($0) }
            .flatMap { key in object[key].map { parts(key, $0) } ?? [] }
        let links = object.entity.relationshipsByName.keys.filter { !object.labels($0).isEmpty }
            .map { "\($0)=\(object.labels($0).joined(separator: ","))" }
        return ([object.label + ":"] + (attributes + links).sorted()).joined(separator: " ")
    }
}
