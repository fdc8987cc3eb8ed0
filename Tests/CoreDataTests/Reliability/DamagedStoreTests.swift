import CoreData
import OpenCoreDataCSQLite
import OpenCoreDataTestSupport
import Testing

/// Copies of the kept store are damaged, and then read whole, edited and saved. Each works or gives a Cocoa error.
struct DamagedStoreTests {
    private static let oddValues: [String] = [
        "NULL", "0", "-1", "2", "9223372036854775807", "-9223372036854775808", "9e999", "-1e300", "''", "'text'",
        "x'02'", "x'ff00fe'",
    ]

    @Test func aTruncatedStoreIsRefusedUnchanged() throws {
        let whole = try Data(contentsOf: Format1.folder.appendingPathComponent("Store.sqlite"))
        let pages = Array(stride(from: 4096, to: whole.count, by: Rounds.areRequested ? 4096 : 8 * 4096))
        for length in [1, 16, 99, 100, 4095, whole.count / 2 + 1] + pages {
            let copy = try TemporaryDirectory(copying: Format1.folder)
            let url = copy.file("Store.sqlite")
            try whole.prefix(length).write(to: url)
            let error = try cocoaError { try Peer(url, model: Format1.model()) }
            #expect(error.code == NSFileReadCorruptFileError, "\(length): \(error)")
            #expect(try Data(contentsOf: copy.file("Store.sqlite")) == whole.prefix(length), "\(length)")
        }
    }

    @Test func damagedPagesGiveAnErrorOrDoNoHarm() throws {
        let whole = [UInt8](try Data(contentsOf: Format1.folder.appendingPathComponent("Store.sqlite")))
        // Most of a small store is empty.
        let filled = stride(from: 0, to: whole.count, by: 32).filter { whole[$0..<$0 + 32].contains { $0 != 0 } }
        let seeds = 0..<Rounds.times(30)
        let refused = try seeds.count { seed in
            var random = SeededGenerator(seed: UInt64(seed))
            var bytes = whole
            for _ in 0...random.below(3) { bytes[random.pick(filled) + random.below(32)] = UInt8(random.below(256)) }
            return try isRefused(afterwardsExporting: seed % 10 == 0) { try Data(bytes).write(to: $0) }
        }
        #expect(refused > 0 && refused < seeds.count)
        print("\(seeds.count) stores with damaged pages: \(refused) gave an error")
    }

    /// SQLite finds nothing wrong with these. `COREDATA_TEST_ROUNDS` puts each value in each column.
    @Test func oddValuesGiveAnErrorOrDoNoHarm() throws {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        let targets = try plainSQL(
            copy.file("Store.sqlite"),
            """
            SELECT t.name || ' SET ' || c.name FROM sqlite_master t, pragma_table_info(t.name) c \
            WHERE t.type = 'table' ORDER BY 1
            """)
        withExtendedLifetime(copy) {}
        var random = SeededGenerator(seed: 1)
        let all = targets.flatMap { target in Self.oddValues.map { "UPDATE OR IGNORE \(target) = \($0)" } }
        let chosen = Rounds.areRequested ? all : Array(all.shuffled(using: &random).prefix(25))
        let refused = try chosen.enumerated().count { position, statement in
            try isRefused(afterwardsExporting: position % (Rounds.areRequested ? 5 : 10) == 0) {
                try run(statement, on: $0)
            }
        }
        #expect(refused > 0 && refused < chosen.count)
        print("\(chosen.count) stores with odd values: \(refused) gave an error")
    }

    @Test func aVersionThatCannotGrowFailsTheSave() throws {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        defer { withExtendedLifetime(copy) {} }
        try run("UPDATE ZCARD SET Z_OPT = \(Int64.max)", on: copy.file("Store.sqlite"))
        let context = try Peer(copy.file("Store.sqlite"), model: Format1.model()).context
        try context.performAndWait {
            try context.one("Card", "Gold")["name"] = "Silver"
            #expect(try context.failedSave().localizedDescription.contains("the version of Card/p1"))
        }
    }

    @Test func aHistoryNumberOutOfRangeFailsTheFetch() throws {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        defer { withExtendedLifetime(copy) {} }
        try run("UPDATE ATRANSACTION SET Z_PK = \(Int64.min) WHERE Z_PK = 1", on: copy.file("Store.sqlite"))
        let context = try Peer(copy.file("Store.sqlite"), model: Format1.model()).context
        let request = NSPersistentHistoryChangeRequest.fetchHistory(after: .distantPast)
        let error = try cocoaError { try context.performAndWait { try context.execute(request) } }
        #expect(error.code == NSFileReadCorruptFileError)
    }

    @Test func metadataThatCouldNotBeReadBackIsNotWritten() throws {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        defer { withExtendedLifetime(copy) {} }
        let url = copy.file("Store.sqlite")
        let deep = (0..<100).reduce([1] as [Any]) { inner, _ in [inner] }
        let error = try cocoaError {
            try NSPersistentStoreCoordinator.setMetadata(["deep": deep], type: .sqlite, at: url)
        }
        #expect(error.localizedDescription.contains("nested too deeply"))
        #expect(try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: url)["mine"] != nil)
    }

    /// A value that the column's type refuses, as a primary key's does text, leaves the store as it is.
    private func run(_ statement: String, on url: URL) throws {
        var database: OpaquePointer?
        defer { sqlite3_close(database) }
        try #require(sqlite3_open(url.path, &database) == SQLITE_OK)
        let status = sqlite3_exec(database, "PRAGMA synchronous = OFF; \(statement)", nil, nil, nil)
        try #require(
            status == SQLITE_OK || status == SQLITE_MISMATCH,
            "\(statement): \(String(cString: sqlite3_errmsg(database)))")
    }

    private func isRefused(afterwardsExporting: Bool, _ damage: (URL) throws -> Void) throws -> Bool {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        defer { withExtendedLifetime(copy) {} }
        let url = copy.file("Store.sqlite")
        try damage(url)
        for command in afterwardsExporting ? ["verify", "export"] : [] {
            let (status, lines) = try ChildProcess.tool(command, url.path)
            #expect(status == 0 || status == 1, "\(lines.suffix(40))")
        }
        do {
            try use(Peer(url, model: Format1.model(), [NSSQLitePragmasOption: ["synchronous": "off"]]))
            return false
        } catch let error as NSError {
            #expect(error.domain == NSCocoaErrorDomain, "\(error)")
            return true
        }
    }

    private func use(_ peer: Peer) throws {
        let context = peer.context
        try context.performAndWait {
            let objects = try ["Sample", "Person", "Card", "Work", "Tag"].flatMap { try context.all($0) }
            for object in objects {
                for key in object.entity.attributesByName.keys { _ = object[key] }
                for key in object.entity.relationshipsByName.keys { _ = object.labels(key) }
            }
            _ = try context.aggregate("sum:", of: "decimal", in: "Sample")
            _ = try context.all("Person", where: "ANY works.tags.name CONTAINS[cd] 'e'")
            _ = try context.execute(NSPersistentHistoryChangeRequest.fetchHistory(after: .distantPast))
            for object in objects { object["name"] = "\(object.objectID)" }
            for person in objects where person.entity.name == "Person" {
                for key in ["works", "queue"] {
                    person.mutableOrderedSetValue(forKey: key).insert(context.add("Film", "New"), at: 0)
                }
            }
            try context.save()
            objects.forEach(context.delete)
            try context.save()
        }
    }
}
