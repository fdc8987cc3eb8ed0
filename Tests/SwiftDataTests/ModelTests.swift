import SwiftData
import Synchronization
import Testing

@Model private final class Gauge {
    var level: Int = 0 {
        willSet { log.append("will \(level) \(newValue)") }
        didSet(former) {
            level = min(level, 10)
            log.append("did \(former) \(level)")
        }
    }
    @Transient var log: [String] = []
    @Attribute(.ephemeral) var isSelected: Bool = false
    var layout: String = ""
    var storage: Int?
    #if os(Linux)
        var `default`: String = "here"
    #else
        var elsewhere: String = ""
    #endif

    init() {}
}

@Model private final class Atlas: Book {
    var maps: [String]

    init?(maps: [String], author: Author? = nil) {
        let names = maps.map { name in name.uppercased() }
        guard !names.isEmpty else { return nil }
        self.maps = names
        super.init(names.reduce("") { $0 + $1 }, author: author)
    }
}

@Suite struct ModelTests {
    private func fires(reading read: () -> Void, on change: () throws -> Void) rethrows -> Bool {
        let fired = Mutex(false)
        withObservationTracking(read) { fired.withLock { $0 = true } }
        try change()
        return fired.withLock { $0 }
    }

    @Test func aModelWorksBeforeItIsInserted() {
        let (book, first, second) = (Book("Emma", pages: 3), Author("Austen"), Author("Other"))
        book.keywords.append("match")
        book.author = first
        #expect(first.books == [book] && book.keywords == ["match"] && book.modelContext == nil)
        second.books = [book]
        #expect(first.books.isEmpty && book.author === second)
    }

    @Test func linkedDraftsAreFreedTogether() {
        weak var first: Author?
        do {
            let author = Author("Austen", books: [Book("Emma")])
            first = author
            #expect(author.books.first?.author === author)
        }
        #expect(first == nil)
    }

    @Test func insertingOneInsertsAllThatItIsLinkedTo() throws {
        let (context, author) = (try ModelContext.library(), Author("Austen"))
        for title in ["Emma", "Persuasion"] { _ = Book(title, author: author) }
        context.insert(author)
        _ = Book("Sanditon", author: author)
        _ = Comic("Pride", issue: 4, author: author)
        author.books.append(Book("Lady Susan"))
        try context.save()
        let books = try #require(try context.fresh.all(Author.self).first).books
        #expect(books.map(\.title) == ["Emma", "Persuasion", "Sanditon", "Pride", "Lady Susan"])
        #expect(books.compactMap { ($0 as? Comic)?.issue } == [4])
    }

    @Test func aSubclassIsFetchedAsItself() throws {
        let context = try ModelContext.library()
        context.insert(Book("Emma"))
        context.add(Comic("Maus", issue: 2)).pages = 9
        try context.save()
        let comics = try context.fresh.fetch(FetchDescriptor<Comic>(predicate: #Predicate { $0.pages == 9 }))
        #expect(comics.map { "\($0.title) \($0.issue) \($0.inker)" } == ["Maus 2 nobody"])
        #expect(try context.fresh.titles(#Predicate { $0 is Comic }) == ["Maus"])
        try context.delete(model: Book.self, includeSubclasses: false)
        #expect(try context.titles() == ["Maus"])
    }

    @Test func aSubclassesInitializerMayHaveClosuresAndFail() throws {
        let context = try ModelContainer.inMemory(Atlas.self).newContext()
        #expect(Atlas(maps: []) == nil)
        _ = Atlas(maps: ["a", "b"], author: context.add(Author("Mercator")))
        try context.save()
        #expect(try context.fresh.all(Atlas.self).map { "\($0.title) \($0.maps)" } == [#"AB ["A", "B"]"#])
    }

    @Test func propertyObserversRunOnce() throws {
        let context = try ModelContainer.inMemory(Gauge.self).newContext()
        let gauge = context.add(Gauge())
        gauge.level = 30
        #expect(gauge.log == ["will 0 30", "did 0 10"] && gauge.default == "here")
    }

    @Test func valuesInMemoryAreNotSaved() throws {
        let context = try ModelContainer.inMemory(Gauge.self).newContext()
        let gauge = context.add(Gauge())
        #expect(fires(reading: { _ = gauge.isSelected }, on: { gauge.isSelected = true }))
        gauge.level = 1
        try context.save()
        let other = try #require(try context.fresh.all(Gauge.self).first)
        #expect(other.level == 1 && other.log.isEmpty && !other.isSelected)
    }

    @Test func aTransientValueOutlastsTheInstanceThatSetIt() throws {
        let context = try ModelContext.library()
        let author = context.add(Author("Austen", books: [Book("Emma")]))
        author.books[0].marks.append(7)
        #expect(author.books[0].marks == [7])
    }

    @Test func everyKindOfChangeIsObserved() throws {
        let (context, book, author) = (try ModelContext.library(), Book("Emma"), Author("Austen"))
        #expect(fires(reading: { _ = book.title }, on: { book.title = "Draft" }))
        #expect(fires(reading: { _ = book.title }, on: { context.add(book).title = "Inserted" }))
        #expect(!fires(reading: { _ = book.title }, on: { book.pages = 1 }))
        #expect(fires(reading: { _ = book.place }, on: { book.place.shelf = 2 }))
        #expect(fires(reading: { _ = author.books }, on: { book.author = author }))
        try context.save()
        book.keywords = ["new"]
        #expect(fires(reading: { _ = book.keywords }, on: context.rollback) && book.keywords.isEmpty)
        let other = context.fresh
        try other.all(Book.self)[0].title = "Elsewhere"
        try other.save()
        #expect(try fires(reading: { _ = book.title }, on: { _ = try context.titles() }) && book.title == "Elsewhere")
    }

    @Test func aModelStaysInItsSetWhenItIsSaved() throws {
        let (context, books) = (try ModelContext.library(), (0..<20).map { Book("\($0)") })
        let set = Set(books)
        books.forEach(context.insert)
        try context.save()
        #expect(try books.allSatisfy(set.contains) && Set(context.fresh.all(Book.self)) == set)
    }

    @Test func modelsKeepTheirContextAndNothingKeepsThem() throws {
        let container = try ModelContainer.inMemory(Book.self)
        weak var context: ModelContext?
        do {
            let writer = container.newContext()
            writer.insert(Author("Austen", books: [Book("Emma")]))
            try writer.save()
            let author = try container.newContext().all(Author.self)[0]
            context = author.modelContext
            #expect(context != nil && author.books.first?.author?.name == "Austen")
        }
        #expect(context == nil)
    }

    @Test func anIdentifierHasApplesForm() throws {
        let (context, book) = (try ModelContext.library(), Book("Emma"))
        let temporary = book.persistentModelID
        #expect(context.add(book).persistentModelID == temporary && temporary.storeIdentifier == nil)
        try context.save()
        let (data, store) = (try JSONEncoder().encode(book.id), try #require(book.id.storeIdentifier))
        let written = try JSONSerialization.jsonObject(with: data) as? [String: [String: Any]]
        #expect(
            written?["implementation"]?.mapValues { ($0 as? String) ?? "\($0 as? Bool == true)" } == [
                "entityName": "Book", "primaryKey": "p1", "storeIdentifier": store, "isTemporary": "false",
                "uriRepresentation": "x-coredata://\(store)/Book/p1",
            ])
        let decoded = try JSONDecoder().decode(PersistentIdentifier.self, from: data)
        #expect((context.fresh.model(for: decoded) as? Book)?.title == "Emma" && context.model(for: temporary) === book)
        #expect(try JSONDecoder().decode(PersistentIdentifier.self, from: JSONEncoder().encode(temporary)) == temporary)
    }
}
