import CoreData
import OpenCoreDataTestSupport
import SwiftData
import Testing

private struct Time: Codable {
    var hour: Int
    var minute: Int
    var second: Int
}

@Model private final class Alarm {
    var time: Time?

    init() {}
}

@Model private final class User {
    var name: String?
    var createdAt: Date?

    init() {}
}

@Suite struct SchemaTests {
    @Test func aSchemaHasTheModelsThatItsOwnLeadTo() throws {
        let schema = Schema(Comic.self)
        let (author, comic) = (
            try #require(schema.entity(for: Author.self)), try #require(schema.entitiesByName["Comic"])
        )
        #expect(schema.entities.map(\.name) == ["Author", "Book", "Comic"] && comic.superentityName == "Book")
        #expect(author.uniquenessConstraints == [["name"]] && author.attributesByName["born"]?.isOptional == true)
        let books = try #require(author.relationshipsByName["books"])
        #expect(books.inverseName == "author" && books.deleteRule == .cascade && books.destination == "Book")
        #expect(comic.superentity?.indices == [["binary", "title"], ["binary", "genre.genre", "pages"]])
    }

    @Test func metadataCanBeReadThroughAMirror() throws {
        let mirror = Mirror(reflecting: try #require(Author.schemaMetadata.first))
        #expect(
            mirror.descendant("name") as? String == "name"
                && mirror.descendant("keypath") as? AnyKeyPath == \Author.name)
        #expect((mirror.descendant("metadata") as? Schema.Attribute)?.options == [.unique])
    }

    @Test func aStructHashesAsApplesDoes() throws {
        let model = try #require(NSManagedObjectModel.makeManagedObjectModel(for: Alarm.self))
        let hash = model.entities[0].properties[0].versionHash.map { String(format: "%02x", $0) }.joined()
        #expect(hash == "1ddd56dbe83c9bbb5a8ae216037d3e5cb9c6fc1b79252525988f3a6831ab8e3d")
    }

    @Test(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set")) func applesStoreOpensWithoutMigration() throws
    {
        let directory = try TemporaryDirectory()
        let url = try Corpus.copyStore(Corpus.url("TrinsicVentures+FreezeRay/stores/App-1_0_0.sqlite"), into: directory)
        let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: url)
        let model = try #require(NSManagedObjectModel.makeManagedObjectModel(for: User.self))
        #expect(model.isConfiguration(withName: nil, compatibleWithStoreMetadata: metadata))
        let context = try ModelContainer.at(url, User.self).newContext()
        context.add(User()).name = "Ann"
        try context.save()
        #expect(try context.fresh.all(User.self).map(\.name) == ["Ann"])
    }
}
