import CoreData
import CoreDataPostgres
import OpenCoreDataTestSupport
import SwiftData
import Synchronization
import Testing

@ModelActor private actor Importer {
    func add(_ title: String) throws -> (id: PersistentIdentifier, wasOnMain: Bool) {
        let book = modelContext.add(Book(title))
        try modelContext.save()
        return (book.id, Thread.isMainThread)
    }

    func title(of id: PersistentIdentifier) -> String? { self[id, as: Book.self]?.title }
}

@Model private final class Shelf {
    #Unique<Shelf>([\.room, \.number])

    var room: String
    var number: Int
    var note: String = ""
    @Relationship(deleteRule: .deny) var books: [Book]?

    init(_ room: String, _ number: Int) {
        self.room = room
        self.number = number
    }
}

@Model private final class Loan {
    var note: Note?
    var shelf: Shelf

    init(_ note: Note?, on shelf: Shelf) {
        self.note = note
        self.shelf = shelf
    }
}

@Suite struct ContextTests {
    private struct Refusal: Error {}

    @Test func aDuplicateUpdatesTheModelThatHasItsKey() throws {
        let context = try ModelContext.library()
        context.insert(Author("Austen", born: 1, books: [Book("Emma")]))
        try context.save()
        let other = context.fresh
        let again = other.add(Author("Austen", born: 1775, books: [Book("Persuasion")]))
        try other.save()
        #expect(try again.modelContext == other && other.all(Author.self) == [again])
        let authors = try context.all(Author.self)
        #expect(authors.map(\.born) == [1775] && authors[0].books.map(\.title) == ["Emma", "Persuasion"])
    }

    @Test func aCompoundKeyIsUniqueAsAWhole() throws {
        let context = try ModelContainer.inMemory(Shelf.self).newContext()
        for (number, note) in [(1, "a"), (2, "b"), (1, "c")] { context.add(Shelf("hall", number)).note = note }
        try context.save()
        #expect(try context.fresh.all(Shelf.self).map(\.note) == ["c", "b"])
    }

    @Test func deleteRulesHold() throws {
        let context = try ModelContainer.inMemory(Shelf.self).newContext()
        let (author, shelf) = (context.add(Author("Austen", books: [Book("Emma")])), context.add(Shelf("hall", 1)))
        shelf.books = [Book("Kept")]
        try context.save()
        context.delete(author)
        #expect(author.isDeleted && context.deletedModelsArray.contains { $0 === author })
        try context.save()
        #expect(try !author.isDeleted && author.modelContext == nil && context.titles() == ["Kept"])
        context.delete(shelf)
        #expect(throws: (any Error).self, performing: context.save)
    }

    @Test func aRollbackTakesEverythingBack() throws {
        let context = try ModelContext.library()
        let (changed, deleted) = (context.add(Book("Changed")), context.add(Book("Deleted")))
        try context.save()
        changed.title = "Other"
        context.delete(deleted)
        let new = context.add(Book("New"))
        context.rollback()
        #expect(try context.titles() == ["Changed", "Deleted"] && !context.hasChanges && new.modelContext == nil)
        context.insert(new)
        try context.save()
        #expect(try context.fresh.titles() == ["Changed", "Deleted", "New"])
    }

    @Test(arguments: [false, true], [false, true])
    func aFailedTransactionTakesBackOnlyItsOwnChanges(hasEarlierChange: Bool, hasUndoManager: Bool) throws {
        let context = try ModelContext.library()
        context.undoManager = hasUndoManager ? UndoManager() : nil
        try context.transaction { context.insert(Book("Saved")) }
        if hasEarlierChange { context.insert(Book("Earlier")) }
        #expect(throws: Refusal.self) {
            try context.transaction {
                try context.all(Book.self)[0].title = "Changed"
                context.insert(Book("Refused"))
                throw Refusal()
            }
        }
        #expect(throws: Refusal.self) { try context.transaction { throw Refusal() } }
        try context.save()
        #expect(try context.fresh.titles() == ["Saved"] + (hasEarlierChange ? ["Earlier"] : []))
    }

    @Test(arguments: [false, true]) func aSecondTrySavesAModelWithItsLinks(hasEarlierChange: Bool) throws {
        let context = try ModelContext.library()
        let stored = context.add(Author("Stored"))
        try context.save()
        if hasEarlierChange { stored.born = 1 }
        let (author, single) = (Author("New", books: [Book("a"), Book("b")]), Book("c"))
        #expect(throws: Refusal.self) {
            try context.transaction {
                context.insert(author)
                single.author = stored
                throw Refusal()
            }
        }
        #expect(
            author.modelContext == nil && author.books.count == 2 && single.author == stored && stored.books.isEmpty)
        context.insert(author)
        context.insert(single)
        try context.save()
        #expect(try context.fresh.all(Author.self).map { $0.books.map(\.title) } == [["c"], ["a", "b"]])
    }

    @Test func aLinkWithNoInverseEndsWithItsDestination() throws {
        let context = try ModelContainer.inMemory(Loan.self).newContext()
        let loan = context.add(Loan(Note("due"), on: Shelf("hall", 1)))
        try context.save()
        let (other, id) = (context.fresh, try #require(loan.note).id)
        try other.delete(model: Note.self)
        try other.save()
        #expect(try context.fresh.fetch(FetchDescriptor<Loan>(predicate: #Predicate { $0.note == nil })) == [loan])
        #expect(context.fresh.model(for: id).isDeleted)
        context.delete(loan)
        context.processPendingChanges()
        #expect(loan.shelf.room == "hall")
    }

    @Test func changesCanBeUndone() throws {
        let (context, manager) = (try ModelContext.library(), UndoManager())
        context.undoManager = manager
        let book = context.add(Book("Emma"))
        try context.save()
        book.keywords = ["a"]
        #expect(book.keywords == ["a"])
        manager.undo()
        #expect(book.keywords.isEmpty)
        manager.redo()
        try context.save()
        #expect(try context.fresh.all(Book.self).map(\.keywords) == [["a"]])
    }

    @Test func aSaveIsAnnouncedWithItsIdentifiers() throws {
        let context = try ModelContext.library()
        let (author, gone) = (context.add(Author("Austen")), context.add(Book("Gone")))
        try context.save()
        let heard = Mutex<[String: [PersistentIdentifier]]>([:])
        let goneID = gone.id
        let token = NotificationCenter.default.addObserver(forName: ModelContext.didSave, object: context, queue: nil) {
            let userInfo = $0.userInfo as? [String: [PersistentIdentifier]]
            heard.withLock { $0 = userInfo ?? [:] }
        }
        defer { NotificationCenter.default.removeObserver(token) }
        let book = Book("Emma", author: author)
        context.delete(gone)
        try context.save()
        #expect(heard.withLock { $0 } == ["inserted": [book.id], "updated": [author.id], "deleted": [goneID]])
    }

    @MainActor @Test func theMainContextSavesByItself() async throws {
        let container = try ModelContainer.inMemory(Book.self)
        let other = container.newContext()
        container.mainContext.insert(Book("Emma"))
        other.insert(Book("Unsaved"))
        await withCheckedContinuation { continuation in DispatchQueue.main.async { continuation.resume() } }
        #expect(try container.newContext().titles() == ["Emma"] && other.hasChanges)
    }

    @Test func aContextWithNoQueueAutosavesWhenItIsFreed() async throws {
        let container = try ModelContainer.inMemory(Book.self)
        try await onOwnThread {
            let context = container.newContext()
            context.autosaveEnabled = true
            context.insert(Book("Emma"))
        }
        #expect(try container.newContext().titles() == ["Emma"])
    }

    @MainActor @Test func anActorWorksOffTheMainThreadAndFeedsLiveResults() async throws {
        let container = try ModelContainer.inMemory(Book.self)
        let (importer, context) = (Importer(modelContainer: container), container.mainContext)
        let wanted = FetchDescriptor<Book>(predicate: #Predicate { $0.pages == 0 }, sortBy: [.init(\.title)])
        let results = context.results(for: wanted).makeAsyncIterator()
        #expect(try await results.next()?.isEmpty == true)
        async let added = importer.add("b")
        #expect(try await results.next()?.map(\.title) == ["b"])
        let (id, wasOnMain) = try await added
        #expect(await importer.title(of: id) == "b" && !wasOnMain)
        let own = context.add(Book("a"))
        #expect(try await results.next()?.map(\.title) == ["a", "b"])
        own.pages = 1
        #expect(try await results.next()?.map(\.title) == ["b"])
    }

    @Test func aContextCatchesUpAfterMoreSavesThanItKeeps() throws {
        let context = try ModelContext.library()
        let author = context.add(Author("Austen"))
        try context.save()
        let other = context.fresh
        let same = try other.all(Author.self)[0]
        for number in 0...10_000 { _ = Book("\(number)", author: same) }
        try other.save()
        #expect(try context.fetchCount(FetchDescriptor<Author>()) == 1 && author.books.count == 10_001)
    }

    @Test func aStoreThatAllowsNoSavingIsOnlyRead() throws {
        let directory = try TemporaryDirectory()
        _ = try ModelContainer.at(directory.file("s.store"), Book.self)
        for configuration in [
            ModelConfiguration(url: directory.file("s.store"), allowsSave: false),
            ModelConfiguration(isStoredInMemoryOnly: true, allowsSave: false),
        ] {
            let context = try ModelContainer(for: Book.self, configurations: configuration).newContext()
            context.insert(Book("Emma"))
            #expect(throws: (any Error).self, performing: context.save)
        }
    }

    @Test func eachConfigurationKeepsItsOwnModels() throws {
        let directory = try TemporaryDirectory()
        func open(_ second: ModelConfiguration) throws -> ModelContext {
            let first = ModelConfiguration("books", schema: Schema(Book.self), url: directory.file("books.store"))
            return try ModelContainer(for: Book.self, Note.self, configurations: first, second).newContext()
        }
        let inMemory = ModelConfiguration(schema: Schema(Note.self), isStoredInMemoryOnly: true)
        let context = try open(inMemory)
        context.insert(Book("Emma"))
        context.insert(Note("a"))
        try context.save()
        #expect(try open(inMemory).titles() == ["Emma"] && open(inMemory).all(Note.self).isEmpty)
        #expect(throws: SwiftDataError.duplicateConfiguration) { try open(.init(url: directory.file("books.store"))) }
        try context.container.erase()
        #expect(try context.titles().isEmpty && context.all(Note.self).isEmpty)
    }

    @Test func coreDataSharesTheStore() throws {
        let directory = try TemporaryDirectory()
        let context = try ModelContainer.at(directory.file("s.store"), Book.self).newContext()
        let book = context.add(Book("Emma", author: Author("Austen")))
        try context.save()
        let model = try #require(NSManagedObjectModel.makeManagedObjectModel(for: Book.self))
        let managed = NSManagedObjectContext(concurrencyType: .confinementConcurrencyType)
        managed.persistentStoreCoordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        try managed.persistentStoreCoordinator?.addPersistentStore(type: .sqlite, at: directory.file("s.store"))
        let object = try managed.fetch(NSFetchRequest<NSManagedObject>(entityName: "Book"))[0]
        #expect(object.value(forKeyPath: "author.name") as? String == "Austen")
        object.setValue("attic", forKeyPath: "place.room")
        try managed.save()
        #expect(try context.all(Book.self) == [book] && book.place.room == "attic")
    }

    @Test(.enabled(if: TestServer.isRunning)) func aConfigurationCanNameAServer() throws {
        let url = try TestServer.newURL()
        let context = try ModelContainer.at(url, Book.self).newContext()
        context.add(Book("Emma", author: Author("Austen"))).lending = .lost("sea")
        try context.save()
        let other = try ModelContainer.at(url, Book.self).newContext()
        let found = try other.fetch(FetchDescriptor<Book>(predicate: #Predicate { $0.author?.name == "Austen" }))
        #expect(found.map(\.lending) == [.lost("sea")])
    }

    @Test func aConfigurationShowsNoSecret() throws {
        let url = try #require(URL(string: "postgresql://me:hidden@host/db"))
        var text = "\(ModelConfiguration(url: url).encrypted(with: "hidden"))"
        dump(ModelConfiguration(url: url).encrypted(with: "hidden"), to: &text)
        #expect(text.contains("host") && !text.contains("hidden"))
    }
}
