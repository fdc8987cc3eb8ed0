import OpenCoreDataTestSupport
import Testing

@testable import CoreData

/// Items whose name is required, and a caption beside them.
private final class Album: UIManagedDocument {
    struct Refusal: Error {}

    var caption: String?
    var refusesContent: Bool = false
    var errors: [Int] = []
    var model: NSManagedObjectModel = ModelBuilder.items.entity("Item") {
        $0.attributesByName["name"]?.isOptional = false
    }.build()

    override init(fileURL url: URL) {
        super.init(fileURL: url)
        // On a busy machine the usual delay would run out in the middle of a test.
        autosaveDelay = .seconds(3600)
    }

    override var managedObjectModel: NSManagedObjectModel { model }

    var names: [String] { get throws { try managedObjectContext.all("Item").labels } }

    override func additionalContent(for absoluteURL: URL) throws -> Any { caption ?? NSNull() }

    override func writeAdditionalContent(_ content: Any, to absoluteURL: URL, originalContentsURL: URL?) throws {
        guard let caption = content as? String else { return }
        try FileManager.default.createDirectory(at: absoluteURL, withIntermediateDirectories: true)
        try Data(caption.utf8).write(to: absoluteURL.appendingPathComponent("caption"))
        if refusesContent { throw Refusal() }
    }

    override func readAdditionalContent(from absoluteURL: URL) throws {
        caption = try String(contentsOf: absoluteURL.appendingPathComponent("caption"), encoding: .utf8)
    }

    override func handleError(_ error: any Error, userInteractionPermitted: Bool) {
        errors.append((error as NSError).code)
    }
}

@MainActor @Suite(.endsEventually) struct DocumentTests {
    private let directory: TemporaryDirectory
    private let url: URL

    init() throws {
        directory = try TemporaryDirectory()
        url = directory.file("Summer 2020.album")
    }

    private func created(_ names: String..., caption: String? = nil) async throws -> Album {
        let album = Album(fileURL: url)
        for name in names { album.managedObjectContext.add("Item", name) }
        album.caption = caption
        try #require(await album.save(to: url, for: .forCreating))
        return album
    }

    private func opened(at other: URL? = nil) async throws -> Album {
        let album = Album(fileURL: other ?? url)
        try #require(await album.open())
        return album
    }

    private func files(in folder: URL) throws -> [String] {
        try FileManager.default.subpathsOfDirectory(atPath: folder.path).sorted()
    }

    @Test func aDocumentIsCreatedClosedAndOpenedAgain() async throws {
        let album = Album(fileURL: url)
        var states: [UIDocument.State] = []
        let log = NotificationLog(UIDocument.stateChangedNotification, from: album) { _ in
            states.append(album.documentState)
        }
        #expect(album.documentState == .closed && album.localizedName == "Summer 2020" && album.fileType == "album")
        #expect(await album.save(to: url, for: .forCreating))
        album.managedObjectContext.add("Item", "a")
        album.caption = "Sun"
        #expect(await album.close())
        #expect(
            try files(in: url) == [
                "AdditionalContent", "AdditionalContent/caption", "StoreContent", "StoreContent/persistentStore",
            ])
        album.caption = nil
        #expect(await album.open())
        #expect(try album.names == ["a"] && album.caption == "Sun" && album.fileModificationDate != nil)
        #expect(states == [.normal, .closed, .normal] && log.notifications.allSatisfy { $0.userInfo == nil })
    }

    @Test(arguments: [0, 10], [nil, "name"])
    func closingEmptiesAResultsController(batchSize: Int, sectionKey: String?) async throws {
        let album = try await created("a", "b")
        let context = album.managedObjectContext
        let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
        request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
        request.fetchBatchSize = batchSize
        let controller = NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: sectionKey, cacheName: nil)
        var changes = controller.changes().makeAsyncIterator()
        try controller.performFetch()
        #expect(await changes.next(isolation: #isolation)?.isReload == true)

        #expect(await album.close())
        context.processPendingChanges()
        try #require(controller.fetchedObjects == [])
        #expect(controller.sections?.count == (sectionKey == nil ? 1 : 0))
        #expect(await changes.next(isolation: #isolation)?.objects.map(\.type) == [.delete, .delete])

        #expect(await album.open())
        context.add("Item", "c")
        context.processPendingChanges()
        #expect(controller.fetchedObjects?.labels == ["a", "b", "c"])
    }

    @Test func handlersRunInTheOrderOfTheirCalls() async throws {
        let album = Album(fileURL: url)
        var results: [String] = []
        album.open { results.append("open \($0)") }
        album.save(to: url, for: .forCreating) { results.append("create \($0)") }
        album.close { results.append("close \($0)") }
        #expect(await album.save(to: url, for: .forOverwriting) == false)
        #expect(results == ["open false", "create true", "close true"] && album.errors == [260, 512])
    }

    @Test func creatingNeverReplacesADocument() async throws {
        #expect(try await created("a").close())
        let second = Album(fileURL: url)
        #expect(await second.save(to: url, for: .forCreating) == false)
        #expect(second.errors == [516] && second.documentState == .closed)
        #expect(try await opened().names == ["a"])
    }

    @Test func savingTheContextWritesNothingUntilTheAutosave() async throws {
        let album = try await created()
        #expect(!album.hasUnsavedChanges)
        album.managedObjectContext.add("Item", "a")
        try album.managedObjectContext.save()
        #expect(try await opened().names == [] && album.hasUnsavedChanges)
        #expect(await album.autosave())
        #expect(try await opened().names == ["a"] && !album.hasUnsavedChanges)
    }

    @Test func changesAreSavedWithoutBeingAsked() async throws {
        let album = Album(fileURL: url)
        album.autosaveDelay = .milliseconds(1)
        #expect(await album.save(to: url, for: .forCreating))
        let writer = try #require(album.managedObjectContext.parent)
        await writer.perform { _ = writer.add("Item", "from the background") }
        while album.hasUnsavedChanges { try await Task.sleep(for: .milliseconds(5)) }
        #expect(try await opened().names == ["from the background"])
        album.caption = "Rain"
        album.updateChangeCount(.done)
        while album.hasUnsavedChanges { try await Task.sleep(for: .milliseconds(5)) }
        #expect(try await opened().caption == "Rain")
    }

    @Test func undoWorksAcrossASaveAndCountsAsAChange() async throws {
        let album = try await created("a")
        album.managedObjectContext.add("Item", "b")
        #expect(await album.autosave())
        #expect(!album.hasUnsavedChanges)
        album.undoManager.undo()
        #expect(await album.close())
        #expect(try await opened().names == ["a"])
    }

    @Test("An invalid object fails the save, and the last good package stays")
    func invalidObject() async throws {
        let album = try await created("a", caption: "good")
        let invalid = album.managedObjectContext.add("Item")
        album.caption = "newer"
        #expect(await [album.autosave(), album.close()] == [false, false])
        #expect(album.documentState == .savingError && album.errors == [1570, 1570])
        let other = try await opened()
        #expect(try other.names == ["a"] && other.caption == "good")
        invalid["name"] = "b"
        #expect(await album.autosave())
        #expect(try await opened().names == ["a", "b"] && album.documentState == .normal)
    }

    @Test func contentThatCannotBeWrittenLeavesThePackageAsItWas() async throws {
        let album = try await created(caption: "good")
        let before = try files(in: url)
        (album.caption, album.refusesContent) = ("half", true)
        album.managedObjectContext.add("Item", "a")
        #expect(await album.autosave() == false)
        let other = try await opened()
        #expect(try other.names == [] && other.caption == "good" && files(in: url) == before && album.hasUnsavedChanges)
    }

    @Test func contentThatACrashLeftAsideComesBack() async throws {
        #expect(try await created(caption: "good").close())
        try FileManager.default.moveItem(
            at: url.appendingPathComponent("AdditionalContent"),
            to: url.appendingPathComponent(".AdditionalContent.old"))
        #expect(try await opened().caption == "good")
    }

    @Test func revertingDropsWhatIsNotWritten() async throws {
        let album = try await created("a", caption: "good")
        album.managedObjectContext.add("Item", "b")
        try album.managedObjectContext.save()
        album.caption = "bad"
        #expect(await album.revert(toContentsOf: directory.file("Missing.album")) == false)
        #expect(try album.names == ["a", "b"])
        #expect(await album.revert(toContentsOf: url))
        #expect(
            try album.names == ["a"] && album.caption == "good" && !album.hasUnsavedChanges
                && !album.undoManager.canUndo)
    }

    @Test func aDocumentMovesOnToItsCopyAndRevertsToAnother() async throws {
        let (album, copy) = (try await created("a", caption: "good"), directory.file("Copy.album"))
        #expect(await album.save(to: copy, for: .forCreating))
        album.managedObjectContext.add("Item", "b")
        #expect(await album.autosave())
        #expect(try await [opened().names, opened(at: copy).names] == [["a"], ["a", "b"]] && album.fileURL == copy)
        #expect(await album.revert(toContentsOf: url))
        #expect(try await opened(at: copy).names == ["a"] && album.caption == "good" && album.documentState == .normal)
    }

    @Test func storeOptionsApply() async throws {
        #expect(try await created("a").close())
        let album = Album(fileURL: url)
        album.persistentStoreOptions = [NSReadOnlyPersistentStoreOption: true]
        #expect(await album.open())
        album.managedObjectContext.add("Item", "b")
        #expect(await album.autosave() == false)
        #expect(album.errors == [513])
        #expect(await album.revert(toContentsOf: url))
        #expect(await album.close())
    }

    @Test func aReleasedDocumentSavesAndCloses() async throws {
        var album: Album? = try await created()
        weak let released = album
        let context = try #require(album?.managedObjectContext)
        context.add("Item", "a")
        album = nil
        while released != nil || context.persistentStoreCoordinator?.persistentStores != [] { await Task.yield() }
        #expect(try await opened().names == ["a"])
    }

    @Test func twoInstancesKeepEachOthersChanges() async throws {
        let (first, second) = (try await created("shared"), try await opened())
        for (rank, album) in [first, second].enumerated() {
            album.managedObjectContext.add("Item", "of \(rank)")
            try album.managedObjectContext.one("Item", "shared")["rank"] = rank
            album.caption = "by \(rank)"
        }
        #expect(await [first.close(), second.close()] == [true, false])
        #expect(second.errors == [NSManagedObjectMergeError])
        #expect(try await opened().caption == "by 0")
        second.managedObjectContext.mergePolicy = NSMergePolicy.mergeByPropertyStoreTrump
        let shared = try second.managedObjectContext.one("Item", "shared")
        #expect(shared["rank"] as? Int == 1)
        #expect(await second.autosave())
        #expect(shared["rank"] as? Int == 0)
        #expect(await second.close())
        let result = try await opened()
        #expect(
            try result.names == ["of 0", "of 1", "shared"]
                && result.managedObjectContext.one("Item", "shared")["rank"] as? Int == 0)
    }

    @Test func aFailedCreationLeavesNothing() async throws {
        let album = Album(fileURL: url)
        album.persistentStoreOptions = [NSSQLitePragmasOption: ["missing": 1]]
        #expect(await album.save(to: url, for: .forCreating) == false)
        #expect(!FileManager.default.fileExists(atPath: url.path))
    }

    @Test func revertingToADocumentOfAnotherModelChangesNothing() async throws {
        let foreign = Album(fileURL: directory.file("Foreign.album"))
        foreign.model = ModelBuilder.owners().build()
        #expect(await [foreign.save(to: foreign.fileURL, for: .forCreating), foreign.close()] == [true, true])
        let album = try await created("a")
        album.managedObjectContext.add("Item", "unsaved")
        #expect(await album.revert(toContentsOf: foreign.fileURL) == false)
        #expect(await album.save(to: foreign.fileURL, for: .forCreating) == false)
        #expect(
            try await opened().names == ["a"] && album.names == ["a", "unsaved"] && album.errors == [134100, 516]
                && album.documentState == .normal)
    }

    @Test func resultsAndUndoGoOnAfterARevert() async throws {
        let album = try await created("a")
        let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
        let results = NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: album.managedObjectContext, sectionNameKeyPath: nil,
            cacheName: nil)
        results.alwaysTracksChanges = true
        try results.performFetch()
        album.managedObjectContext.add("Item", "dropped")
        #expect(await album.revert(toContentsOf: url))
        #expect(results.fetchedObjects?.labels == ["a"])
        album.managedObjectContext.add("Item", "undone")
        album.undoManager.undo()
        #expect(try album.names == ["a"])
    }

    @Test func closingKeepsWhatReachesTheWriterMeanwhile() async throws {
        let album = try await created()
        let writer = try #require(album.managedObjectContext.parent)
        var late = ["late", "later"]
        let log = NotificationLog(.NSManagedObjectContextDidSave, from: writer) { _ in
            if let name = late.popLast() { writer.perform { writer.add("Item", name) } }
        }
        album.managedObjectContext.add("Item", "a")
        #expect(await album.close())
        #expect(try await opened().names == ["a", "late", "later"] && log.notifications.count == 3)
    }

    @Test func fileAccessTakesItsTurn() async throws {
        let album = Album(fileURL: url)
        let copy = directory.file("Copy.album")
        album.save(to: url, for: .forCreating, completionHandler: nil)
        album.close(completionHandler: nil)
        album.performAsynchronousFileAccess { [url] in try? FileManager.default.copyItem(at: url, to: copy) }
        #expect(await album.open())
        #expect(try files(in: copy) == ["StoreContent", "StoreContent/persistentStore"])
    }

    @Test func aCopyOfAPrivatePackageIsPrivate() async throws {
        let (album, copy) = (try await created("a", caption: "secret"), directory.file("Copy.album"))
        try #require(chmod(url.path, 0o700) == 0)
        try #require(await album.save(to: copy, for: .forCreating))
        #expect(try FileManager.default.attributesOfItem(atPath: copy.path)[.posixPermissions] as? Int == 0o700)
    }
}
