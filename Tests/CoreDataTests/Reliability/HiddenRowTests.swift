import CoreData
import OpenCoreDataTestSupport
import Testing

/// Stores in which a page of a table is in the wrong place. Each page is sound, so SQLite reads them without an error.
struct HiddenRowTests {
    enum Damage: CaseIterable {
        case exchanged, overwritten
    }

    private static let count: Int = 120
    private static let pageSize: Int = 4096

    private let directory: TemporaryDirectory
    private var url: URL { directory.file("Store.sqlite") }

    private var model: NSManagedObjectModel {
        ModelBuilder.owners().link(.init("Tag", "items", .many), .init("Item", "tags", .many))
            .link(.init("Item", "notes", .many), .init("Note", "item", .one)).build()
    }

    /// About a dozen items fill a page. Each has a note, and all have one tag.
    init() throws {
        directory = try TemporaryDirectory()
        try withContext { context in
            let tag = context.add("Tag", "all")
            for rank in 0..<Self.count {
                let name = "item\(rank)-" + String(repeating: "x", count: 300)
                let item = context.add("Item", name, ["rank": rank, "tags": Set([tag])])
                context.add("Note", "\(rank)", ["item": item])
            }
            try context.save()
        }
        try plainSQL(url, "PRAGMA journal_mode = DELETE", "VACUUM")
    }

    private func withContext(_ body: (NSManagedObjectContext) throws -> Void) throws {
        let peer = try Peer(url, model: model, [NSSQLitePragmasOption: ["journal_mode": "DELETE"]])
        try peer.context.performAndWait { try body(peer.context) }
        try peer.coordinator.remove(peer.store)
    }

    /// Puts the page of the second item in the place of the first one's, which hides the first.
    private func hide(_ first: Int, behind second: Int, _ damage: Damage = .exchanged) throws {
        var data = try Data(contentsOf: url)
        let pages = try [first, second].map { rank in
            let start = try #require(data.range(of: Data("item\(rank)-".utf8), options: .backwards)).lowerBound
            return start / Self.pageSize * Self.pageSize..<(start / Self.pageSize + 1) * Self.pageSize
        }
        let contents = pages.map { data.subdata(in: $0) }
        data.replaceSubrange(pages[0], with: contents[1])
        if damage == .exchanged { data.replaceSubrange(pages[1], with: contents[0]) }
        try data.write(to: url)
    }

    private func expectDamage(sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Any) throws {
        let error = try cocoaError(sourceLocation: sourceLocation, body)
        #expect(error.code == NSFileReadCorruptFileError, "\(error)", sourceLocation: sourceLocation)
    }

    private func itemID(_ rank: Int, in context: NSManagedObjectContext) throws -> NSManagedObjectID {
        try #require(try context.one("Note", "\(rank)").objectIDs(forRelationshipNamed: "item").first)
    }

    /// Neighbouring pages, distant ones, the first and the last.
    @Test(arguments: [(40, 53), (53, 40), (0, 90), (119, 20)], Damage.allCases)
    func aSearchByKeyFails(ranks: (Int, Int), damage: Damage) throws {
        try hide(ranks.0, behind: ranks.1, damage)
        try withContext { context in
            let identifier = try itemID(ranks.0, in: context)
            try expectDamage { try context.existingObject(with: identifier) }
            try expectDamage { try context.all("Item", where: "SELF == %@", identifier) }
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            request.predicate = NSPredicate(
                format: "SELF IN %@", try (0..<Self.count).map { try itemID($0, in: context) })
            try expectDamage { try context.count(for: request) }
            request.predicate = NSPredicate(format: "SELF >= %@", identifier)
            request.fetchLimit = 1
            try expectDamage { try context.fetch(request) }
        }
    }

    @Test func aFaultIsNotTakenForDeleted() throws {
        try hide(40, behind: 90)
        try withContext { context in
            let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
            (request.fetchBatchSize, request.sortDescriptors) = (5, [NSSortDescriptor(key: "rank", ascending: true)])
            for item in try context.fetch(request) { _ = item.value(forKey: "name") }
            #expect(context.deletedObjects.isEmpty)
            try expectDamage { try context.save() }
        }
    }

    @Test(arguments: [("Note", "item"), ("Tag", "items"), ("Item", "notes"), ("Item", "tags")])
    func aRelationshipDoesNotLoseItsObjects(entity: String, key: String) throws {
        try hide(40, behind: 90)
        try withContext { context in
            let request = NSFetchRequest<NSManagedObject>(entityName: entity)
            request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
            request.relationshipKeyPathsForPrefetching = [key]
            try expectDamage { try context.fetch(request) }
        }
    }

    @Test func aBatchDoesNotPassOverRows() throws {
        try hide(40, behind: 90)
        try withContext { context in
            let update = NSBatchUpdateRequest(entityName: "Item")
            update.propertiesToUpdate = ["rank": 0]
            update.predicate = NSPredicate(format: "SELF == %@", try itemID(40, in: context))
            try expectDamage { try context.execute(update) }
            (update.predicate, update.resultType) = (NSPredicate(format: "rank > 30"), .updatedObjectIDsResultType)
            try expectDamage { try context.execute(update) }
            try expectDamage { try context.execute(NSBatchDeleteRequest(objectIDs: [itemID(40, in: context)])) }
        }
    }

    @Test func aScanDoesNotShowRowsTwice() throws {
        try hide(40, behind: 90, .overwritten)
        try withContext { context in
            try expectDamage { try context.all("Item") }
            try expectDamage { try context.fetch(NSFetchRequest<NSManagedObject>(entityName: "Item")) }
        }
    }

    /// Another program's deletions leave gaps of every size, and links to rows that are gone.
    @Test(arguments: ["ZRANK % 2 = 0", "ZRANK < 30 OR ZRANK > 100", "ZRANK BETWEEN 20 AND 90", "1"])
    func deletedRowsAreNoDamage(test: String) throws {
        try plainSQL(url, "DELETE FROM ZITEM WHERE \(test)")
        let left = Int(try plainSQL(url, "SELECT count(*) FROM ZITEM")[0])
        try withContext { context in
            let identifiers = try (0..<Self.count).map { try itemID($0, in: context) }
            #expect(try context.all("Item", where: "SELF IN %@", identifiers).count == left)
            #expect(try context.one("Tag", "all").labels("items").count == left)
            for identifier in identifiers { _ = context.object(with: identifier).value(forKey: "name") }
            #expect(Self.count - context.deletedObjects.count == left)
        }
    }
}
