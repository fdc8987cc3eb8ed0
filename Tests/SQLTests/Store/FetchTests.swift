import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

/// Ann wrote books 1 and 2, and Bob wrote novel 4; book 3 has no author. Book 1 is tagged x, book 2 x and y.
struct FetchTests {
    private let fixture: Fixture
    private let authors: [ObjectKey]
    private let books: [ObjectKey]
    private let tags: [ObjectKey]
    private let title: Operand
    private let pages: Operand
    private let author: Operand

    init() throws {
        fixture = try Fixture()
        authors = try fixture.insert("Author", "name", [.text("Ann"), .text("Bob"), .null])
        tags = try fixture.insert("Tag", "name", [.text("x"), .text("y")])
        books =
            try fixture.insert(
                "Book",
                [
                    ["title": .text("Москва"), "pages": .integer(10), "author": .object(authors[0])],
                    ["title": .text("á 50%"), "pages": .integer(30), "author": .object(authors[0])],
                    ["pages": .integer(10)],
                ])
            + fixture.insert("Novel", [["title": .text("B"), "genre": .text("crime"), "author": .object(authors[1])]])
        try fixture.save(links: [
            fixture.link("Book.tags", books[0], add: [tags[0]]), fixture.link("Book.tags", books[1], add: tags),
        ])
        (title, pages) = (try fixture.attribute("Book.title"), try fixture.attribute("Book.pages"))
        author = .object(Path(hops: [try fixture.property("Book.author")]))
    }

    @Test func nilIsUnknown() throws {
        #expect(try fixture.find("Book", .not(equals(title, .text("B")))) == [1, 2])
        #expect(try fixture.find("Book", .not(.isTrue(equals(title, .text("B"))))) == [1, 2, 3])
        #expect(try fixture.find("Book", .not(.member(title, [.text("B")], []))) == [1, 2])
        #expect(try fixture.find("Book", .not(.member(title, [], []))) == [1, 2, 3, 4])
        #expect(try fixture.find("Book", .not(.match(title, .contains, constant(.text("B")), []))) == [1, 2])
        #expect(try fixture.find("Book", .not(.isNil(title))) == [1, 2, 4])
    }

    @Test func textIsMatchedFoldedAndCollatedAsInMemory() throws {
        #expect(try fixture.find("Book", .match(title, .beginsWith, constant(.text("мос")), .caseInsensitive)) == [1])
        #expect(try fixture.find("Book", .match(title, .contains, constant(.text("%")), [])) == [2])
        #expect(try fixture.find("Book", .match(constant(.text("ABC")), .contains, title, [])) == [4])
        let loose: TextOptions = [.caseInsensitive, .diacriticInsensitive]
        #expect(try fixture.find("Book", .compare(title, .equal, constant(.text("A 50%")), loose)) == [2])
        #expect(try fixture.find("Book", .member(title, [.text("b")], loose)) == [4])
        let sorted = try fixture.store.keys(matching: fixture.query("Book", by: Ordering(title, collation: .localized)))
        #expect(sorted.map(\.number) == [3, 2, 4, 1])
        expectError(ErrorCode.formatting.rawValue, "regular expression") {
            try fixture.find("Book", .match(title, .matches, constant(.text("(")), []))
        }
    }

    @Test func tiesBreakByKeyAndTheWindowComesLast() throws {
        var query = try fixture.query("Book", by: Ordering(pages, isAscending: false))
        #expect(try fixture.store.rows(matching: query).map(\.key.number) == [2, 1, 3, 4])
        (query.offset, query.limit) = (1, 2)
        #expect(try fixture.store.keys(matching: query).map(\.number) == [1, 3])
        (query.offset, query.limit) = (3, nil)
        #expect(try fixture.store.count(matching: query) == 1)
    }

    @Test func aRowOfAnUnknownEntityIsTheRoot() throws {
        try fixture.raw("INSERT INTO ZBOOK (Z_PK, Z_ENT, ZGENRE) VALUES (5, 99, 'crime'), (6, NULL, NULL)")
        var query = try fixture.query("Book")
        query.includesSubentities = false
        #expect(try fixture.store.keys(matching: query) == [1, 2, 3, 5, 6].map { ObjectKey(entity: 1, number: $0) })
        #expect(try fixture.find("Novel") == [4])
        #expect(try fixture.find("Book", .not(.isEntity(Path(), [2]))) == [1, 2, 3, 5, 6])
        #expect(try fixture.find("Book", equals(fixture.attribute("Novel.genre"), .text("crime"))) == [4])
    }

    @Test func aForeignKeyOfZeroIsNil() throws {
        try fixture.raw("UPDATE ZBOOK SET ZAUTHOR = 0 WHERE Z_PK = 2")
        #expect(try fixture.find("Book", .isNil(author)) == [2, 3])
        #expect(try fixture.find("Book", .not(equals(author, .object(authors[1])))) == [1])
        #expect(try fixture.find("Book", .not(.member(author, [.object(authors[1])], []))) == [1])
        #expect(try fixture.project("Book", author)[1] == [.null])
    }

    @Test func anObjectOfAnotherStoreDoesNotEqualAForeignKeyOfZero() throws {
        try fixture.raw("UPDATE ZBOOK SET ZAUTHOR = 0 WHERE Z_PK = 2")
        func find(_ condition: Condition) throws -> [Int64] {
            try fixture.store.keys(matching: Tagging(0).local(fixture.query("Book", condition))).map(\.number)
        }
        let unrelated = Value.object(authors[0].tagged(1))
        #expect(try find(equals(author, unrelated)) == [])
        #expect(try find(.not(equals(author, unrelated))) == [1, 4])
        #expect(try find(.member(author, [unrelated], [])) == [])
        #expect(try find(.member(author, [unrelated, .object(authors[1])], [])) == [4])
    }

    @Test func aToOneCarriesItsConcreteEntity() throws {
        try fixture.update(authors[0], ["favorite": .object(books[3])])
        let favorite = try fixture.property("Author.favorite")
        #expect(try fixture.row(authors[0]).object(at: favorite.slot) == books[3])
        guard case .object(let key) = try fixture.project("Author", .object(Path(hops: [favorite])))[0][0] else {
            throw CancellationError()
        }
        #expect(key == books[3])
        #expect(try fixture.find("Author", .not(.isEntity(Path(hops: [favorite]), [1]))) == [1])
        let name = try fixture.attribute("Author.name", via: "Author.favorite", "Book.author")
        #expect(try fixture.find("Author", equals(name, .text("Bob"))) == [1])
    }

    @Test func membersAreTestedAndReduced() throws {
        let isX = equals(try fixture.attribute("Tag.name", scope: 1), .text("x"))
        #expect(try fixture.find("Book", .exists(fixture.members("Book.tags", where: isX))) == [1, 2])
        #expect(try fixture.find("Book", .not(.exists(fixture.members("Book.tags", where: isX)))) == [3, 4])
        let isY = equals(.object(Path(scope: 1)), .object(tags[1]))
        #expect(try fixture.find("Book", .exists(fixture.members("Book.tags", where: isY))) == [2])

        let (written, length) = (try fixture.members("Author.books"), try fixture.attribute("Book.pages", scope: 1))
        var tagged = written
        tagged.steps.append(.init(owner: Path(scope: 1), relationship: try fixture.property("Book.tags"), scope: 2))
        let results = try fixture.project(
            "Author", .aggregate(.count, tagged, nil), .aggregate(.sum, written, length),
            .aggregate(.average, written, length), .aggregate(.maximum, written, fixture.attribute("Author.name")))
        #expect(
            results == [
                [.integer(3), .integer(40), .real(20), .text("Ann")], [.integer(0), .integer(0), .null, .text("Bob")],
                [.integer(0), .integer(0), .null, .null],
            ])
    }

    @Test func projectionsGroupAndDeduplicate() throws {
        let count = Operand.total(.count, .object(Path()))
        var grouped = Projection(columns: [pages, count])
        grouped.groups = [pages]
        let byCount = try fixture.query("Book", by: Ordering(count, isAscending: false))
        #expect(
            try fixture.store.values(matching: byCount, projection: grouped)
                == [[.integer(10), .integer(2)], [.null, .integer(1)], [.integer(30), .integer(1)]])
        grouped.having = equals(count, .integer(2))
        #expect(try fixture.store.values(matching: byCount, projection: grouped) == [[.integer(10), .integer(2)]])

        var whole = Projection(columns: [count, .total(.minimum, title)])
        whole.groups = []
        let nothing = try fixture.query("Book", .constant(false))
        #expect(try fixture.store.values(matching: nothing, projection: whole) == [[.integer(0), .null]])
        whole.having = grouped.having
        #expect(try fixture.store.values(matching: nothing, projection: whole) == [])

        var distinct = Projection(columns: [pages])
        distinct.isDistinct = true
        #expect(
            try fixture.store.values(matching: fixture.query("Book"), projection: distinct)
                == [[.null], [.integer(10)], [.integer(30)]])
    }

    @Test func aHugeSetWorksOnAReadOnlyStore() throws {
        let store = try open(fixture.url, fixture.schema) { $0.isReadOnly = true }
        let numbers = Set((20..<300_020).map { Value.integer($0) })
        #expect(try store.keys(matching: fixture.query("Book", .member(pages, numbers, []))) == [books[1]])
        let keys = (2...300_000).map { ObjectKey(entity: 1, number: $0) }
        #expect(try Set(store.rows(for: keys).map(\.key)) == Set(books.dropFirst()))
    }

    @Test func longChainsStayWithinTheDepthLimit() throws {
        let tests = (20..<5020).map { equals(pages, .integer($0)) }
        #expect(try fixture.find("Book", .or(tests)) == [2])
        #expect(
            try fixture.find("Book", .and([.or([.isNil(author), .isNil(pages)])] + tests.map(Condition.not))) == [3])
        #expect(try fixture.find("Book", tests.prefix(1200).reduce(.constant(false)) { .or([$0, $1]) }) == [2])
    }

    @Test func plainTestsUseIndexes() throws {
        let many = Set((0..<100).map { Value.integer($0) })
        let tests: [(Condition, String)] = [
            (equals(pages, .integer(1)), "Z_Book_byPages"), (.member(pages, many, []), "Z_Book_byPages"),
            (.member(pages, [.integer(1), .integer(2)], []), "Z_Book_byPages"),
            (equals(try fixture.attribute("Book.code"), .text("a")), "Z_Book_UNIQUE_code"),
            (equals(author, .object(authors[0])), "ZBOOK_ZAUTHOR_INDEX"),
            (.member(author, Set(authors.map(Value.object)), []), "ZBOOK_ZAUTHOR_INDEX"),
            (
                .exists(try fixture.members("Book.tags", where: equals(.object(Path(scope: 1)), .object(tags[0])))),
                "Z_4TAGS"
            ),
        ]
        for (test, index) in tests {
            for entity in ["Book", "Novel"] {
                let plan = try fixture.plan { _ = try fixture.find(entity, test) }
                #expect(plan.contains(index) && !plan.contains("SCAN t"), "\(entity): \(plan)")
            }
        }
        for isAscending in [true, false] {
            let query = try fixture.query("Book", by: Ordering(pages, isAscending: isAscending))
            let plan = try fixture.plan { _ = try fixture.store.rows(matching: query) }
            // Descending, the index gives each run of ties backwards, and only those runs are sorted.
            let sort = isAscending ? "TEMP B-TREE" : "TEMP B-TREE FOR ORDER BY"
            #expect(plan.contains("Z_Book_byPages") && !plan.contains(sort))
        }
    }

    @Test func anUnsortedRangeUsesItsIndexAndStillComesInOrderOfKeys() throws {
        let added = try fixture.insert("Book", "pages", [5003, 5001, 5004, 5002].map(Value.integer))
        let query = try fixture.query("Book", .compare(pages, .greater, .constant(.integer(5000), .integer64), []))
        var found: [ObjectKey] = []
        let plan = try fixture.plan { found = try fixture.store.rows(matching: query).map(\.key) }
        #expect(plan.contains("Z_Book_byPages") && !plan.contains("TEMP B-TREE"), "\(plan)")
        #expect(try found == added && fixture.store.keys(matching: query) == added)
    }

    @Test(arguments: ["Author.books", "Author.friends", "Author.drafts", "Tag.books"])
    func membersAreFoundByIndexInOneStatement(name: String) throws {
        let relationship = try fixture.property(name)
        let owners = (1...50).map { ObjectKey(entity: relationship.owner, number: $0) }
        func fetch() throws { _ = try fixture.store.members(of: relationship, owners: owners) }
        #expect(try !fixture.plan(of: fetch).contains("SCAN t"))
        #expect(try fixture.statements(during: fetch).count == 1)
        let owner = fixture.schema.owner(of: relationship).name
        let plan = try fixture.plan { _ = try fixture.find(owner, .exists(fixture.members(name))) }
        #expect(plan.components(separatedBy: "SCAN t").count == 2, "\(plan)")
    }

    @Test func moreShapesThanTheCacheHoldsStillRun() throws {
        for count in (1...150).map({ [Condition](repeating: .isNil(pages), count: $0) }) + [[.isNil(pages)]] {
            #expect(try fixture.find("Book", .and(count)) == [4])
        }
    }
}
