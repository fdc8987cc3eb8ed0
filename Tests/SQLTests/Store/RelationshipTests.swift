import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

struct RelationshipTests {
    private let fixture: Fixture
    private let authors: [ObjectKey]

    init() throws {
        fixture = try Fixture()
        authors = try fixture.insert("Author", count: 4)
    }

    @Test func anOrderedOneToManyChangesFewRows() throws {
        let rows = try (0..<3).map { _ in try fixture.newRow("Book", ["author": .object(authors[0])]) }
        let link = try fixture.link("Author.books", authors[0], add: rows.reversed().map(\.key))
        let books = try fixture.save(inserts: rows, links: [link])
        #expect(try fixture.members("Author.books", of: authors[0]) == books.reversed())
        #expect(try fixture.raw("SELECT Z_FOK_AUTHOR FROM ZBOOK") == [4096, 3072, 2048])

        let order = [books[2], books[0], books[1]]
        let statements = try fixture.statements {
            try fixture.save(links: [fixture.link("Author.books", authors[0], order: order)])
        }
        #expect(statements.count { $0.hasPrefix("UPDATE") } == 1)
        try fixture.update(books[2], ["author": .object(authors[0])])
        #expect(try fixture.members("Author.books", of: authors[0]) == order)

        try fixture.update(books[2], ["author": .null])
        #expect(try fixture.raw("SELECT Z_PK FROM ZBOOK WHERE Z_FOK_AUTHOR IS NULL") == [3])
        try fixture.update(books[2], ["author": .object(authors[0])])
        #expect(try fixture.members("Author.books", of: authors[0]) == books)
    }

    @Test func appendingReadsOnlyTheLastPlace() throws {
        let books = try fixture.insert("Book", "author", [.object(authors[0]), .object(authors[0])])
        try fixture.raw("UPDATE ZBOOK SET Z_FOK_AUTHOR = 7 WHERE Z_PK = 2")
        var added: [ObjectKey] = []
        let statements = try fixture.statements { added = try fixture.insert("Book", "author", [.object(authors[0])]) }
        #expect(statements.allSatisfy { !$0.hasPrefix("SELECT") || $0.contains("MAX(") })
        #expect(try fixture.members("Author.books", of: authors[0]) == books.reversed() + added)

        try fixture.raw("UPDATE ZBOOK SET Z_FOK_AUTHOR = 9223372036854775807 WHERE Z_PK = 3")
        added += try fixture.insert("Book", "author", [.object(authors[0])])
        #expect(try fixture.members("Author.books", of: authors[0]) == books.reversed() + added)
    }

    @Test func appendingAgainReadsNothingUntilTheOrderChanges() throws {
        func append() throws -> [ObjectKey] { try fixture.insert("Book", "author", [.object(authors[0])]) }
        var books: [ObjectKey] = []
        func orderReads() throws -> Int {
            try fixture.statements { books += try append() }.count { $0.hasPrefix("SELECT") && $0.contains("Z_FOK_") }
        }
        #expect(try orderReads() > 0)
        books += try append()
        #expect(try orderReads() == 0)

        for _ in 0..<3 {
            books.append(books.removeFirst())
            try fixture.save(links: [fixture.link("Author.books", authors[0], order: books)])
        }
        books += try append()
        #expect(try fixture.members("Author.books", of: authors[0]) == books)
    }

    @Test func membersThatTheWriterDoesNotKnowStay() throws {
        let (book, tags) = (try fixture.insert("Book", count: 1)[0], try fixture.insert("Tag", count: 4))
        try fixture.save(links: [fixture.link("Book.tags", book, add: [tags[0], tags[1], tags[2]])])
        try fixture.save(links: [fixture.link("Book.tags", book, order: [tags[2], tags[3], tags[1]])])
        #expect(try fixture.members("Book.tags", of: book) == [tags[2], tags[1], tags[0]])
    }

    @Test func aManyToManyIsWrittenOnceFromEitherSideOrBoth() throws {
        let (book, tags) = (try fixture.insert("Novel", count: 1)[0], try fixture.insert("Tag", count: 3))
        try fixture.save(links: [
            fixture.link("Tag.books", tags[1], add: [book]), fixture.link("Book.tags", book, add: [tags[2], tags[1]]),
        ])
        try fixture.save(links: [fixture.link("Tag.books", tags[0], add: [book])])
        #expect(try fixture.members("Book.tags", of: book) == tags.reversed())
        #expect(try fixture.members("Tag.books", of: tags[1]) == [book])
        try fixture.save(deleting: [fixture.row(tags[0])], links: [fixture.link("Tag.books", tags[2], remove: [book])])
        #expect(try fixture.raw("SELECT Z_4TAGS FROM Z_2TAGS") == [2])
        try fixture.save(deleting: [fixture.row(book)], links: [fixture.link("Tag.books", tags[2], add: [book])])
        #expect(try fixture.raw("SELECT Z_4TAGS FROM Z_2TAGS") == [])
    }

    @Test func aSelfInverseIsWrittenBothWaysAndReadFromEither() throws {
        try fixture.save(links: [fixture.link("Author.friends", authors[0], add: [authors[2], authors[0], authors[1]])])
        #expect(try fixture.raw("SELECT COUNT(*) FROM Z_1FRIENDS") == [5])
        #expect(try fixture.members("Author.friends", of: authors[0]) == [authors[2], authors[0], authors[1]])
        #expect(try fixture.members("Author.friends", of: authors[1]) == [authors[0]])

        try fixture.raw("INSERT INTO Z_1FRIENDS VALUES (1, 4, NULL)")
        #expect(try fixture.members("Author.friends", of: authors[3]) == [authors[0]])
        let counts = try fixture.project("Author", .aggregate(.count, fixture.members("Author.friends"), nil))
        #expect(counts == [[.integer(4)], [.integer(1)], [.integer(1)], [.integer(1)]])
        try fixture.save(links: [fixture.link("Author.friends", authors[0], order: authors)])
        #expect(try fixture.members("Author.friends", of: authors[0]) == authors)

        try fixture.save(
            deleting: [fixture.row(authors[3])],
            links: [fixture.link("Author.friends", authors[1], remove: [authors[0]])])
        #expect(try fixture.members("Author.friends", of: authors[0]) == [authors[0], authors[2]])
        #expect(try fixture.raw("SELECT COUNT(*) FROM Z_1FRIENDS") == [3])
    }

    @Test func aToManyWithoutInverseDoesNotStealMembers() throws {
        let tags = try fixture.insert("Tag", count: 2)
        try fixture.save(links: [fixture.link("Author.drafts", authors[0], add: tags.reversed())])
        let taking = try fixture.link("Author.drafts", authors[1], add: [tags[0]])
        #expect(try failure { try fixture.save(links: [taking]) }.localizedDescription.contains("Author.drafts"))
        #expect(try fixture.members("Author.drafts", of: authors[0]) == tags.reversed())

        try fixture.save(links: [taking, fixture.link("Author.drafts", authors[0], remove: [tags[0]])])
        try fixture.save(
            deleting: [fixture.row(authors[0])], links: [fixture.link("Author.drafts", authors[1], add: [tags[1]])])
        #expect(try fixture.members("Author.drafts", of: authors[1]) == tags)
        try fixture.save(deleting: [fixture.row(authors[1])])
        #expect(try fixture.raw("SELECT COUNT(Z1DRAFTS), COUNT(Z_FOK_1DRAFTS) FROM ZTAG") == [0, 0])
    }

    @Test func aDeletedOwnerHasNoMembersThoughTheyStillNameIt() throws {
        let book = try fixture.insert("Book", "author", [.object(authors[0])])[0]
        try fixture.save(deleting: [fixture.row(authors[0])])
        #expect(try fixture.value("Book.author", of: book) == .object(authors[0]))
        #expect(try fixture.members("Author.books", of: authors[0]) == [])
    }

    @Test func inversesThatDoNotNameEachOtherLoseNoLink() throws {
        let lopsided = try Fixture(
            Schema(
                EntityDefinition(
                    name: "A",
                    properties: [
                        .toMany("mutual", "B", inverse: "a"), .toMany("second", "B", inverse: "a", ordered: true),
                        .toMany("shared", "B", inverse: "owners"), .toMany("oneWay", "B", inverse: "owners"),
                    ]),
                EntityDefinition(
                    name: "B",
                    properties: [.toOne("a", "A", inverse: "mutual"), .toMany("owners", "A", inverse: "shared")])))
        let a = try lopsided.insert("A", count: 1)[0]
        let bs = try lopsided.insert("B", "a", [.object(a), .null, .null, .null])
        let expected = ["A.mutual": [bs[0]], "A.second": [bs[2], bs[1]], "A.shared": [bs[2]], "A.oneWay": [bs[3]]]
        try lopsided.save(links: expected.map { try lopsided.link($0, a, add: $1) })
        for (name, members) in expected { #expect(try lopsided.members(name, of: a) == members) }
    }
}
