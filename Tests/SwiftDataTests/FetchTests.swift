import SwiftData
import Testing

private protocol Titled {
    var title: String { get }
}

extension Book: Titled {}

@Suite struct FetchTests {
    private let context: ModelContext

    init() throws {
        context = try .library()
        for (pages, title) in ["b10", "B2", "a", "b9"].enumerated() {
            let book = context.add(Book(title, pages: pages, author: pages == 0 ? nil : Author("\(9 - pages)")))
            book.author?.home = Place(room: title)
        }
        try context.save()
    }

    @Test func textSortsAsInTheFinderUnlessTheComparatorSaysOtherwise() throws {
        #expect(try context.titles(by: .init(\.title)) == ["a", "B2", "b9", "b10"])
        #expect(try context.titles(by: .init(\.title, comparator: .lexical)) == ["B2", "a", "b10", "b9"])
        #expect(try context.titles(by: .init(\.title, comparator: .localized)) == ["a", "b10", "B2", "b9"])
        let reversed = SortDescriptor(\Book.title, comparator: .localizedStandard, order: .reverse)
        #expect(try context.titles(by: reversed) == ["b10", "b9", "B2", "a"])
        #expect(try context.all(Book.self).sorted(using: reversed).map(\.title) == ["b10", "b9", "B2", "a"])
    }

    @Test func aSortFollowsRelationshipsMembersAndComputedProperties() throws {
        #expect(try context.titles(by: .init(\.author?.name)) == ["b10", "b9", "a", "B2"])
        #expect(try context.titles(by: .init(\.author?.home?.room, order: .reverse)) == ["b9", "B2", "a", "b10"])
        #expect(
            try context.titles(by: .init(\.title.count), .init(\.pages, order: .reverse)) == ["a", "b9", "B2", "b10"])
    }

    @Test func aWindowHoldsAlsoWhenModelsDecide() throws {
        var descriptor = FetchDescriptor<Book>(predicate: #Predicate { !$0.isLong }, sortBy: [.init(\.title)])
        (descriptor.fetchOffset, descriptor.fetchLimit) = (1, 1)
        #expect(try context.fetch(descriptor).map(\.title) == ["B2"] && context.fetchCount(descriptor) == 1)
        #expect(try context.fetchIdentifiers(descriptor) == context.fetch(descriptor).map(\.id))
    }

    @Test func aKeyPathThroughAProtocolIsAnswered() throws {
        func titled<Model: PersistentModel & Titled>(_ title: String) -> Predicate<Model> {
            #Predicate { $0.title == title }
        }
        #expect(try context.titles(titled("a")) == ["a"])
    }

    @Test func repeatedLookUpsFindTheirOwnValues() throws {
        context.insert(Book("caf\u{E9}", pages: 7))
        try context.save()
        for (pages, title) in [(0, "b10"), (2, "a"), (7, "cafe\u{301}"), (1, "B2")] {
            #expect(try context.titles(#Predicate { $0.title == title }) == [title])
            #expect(try context.titles(#Predicate { $0.pages == pages }) == [title])
        }
        let (isLong, count) = (true, 1)
        #expect(try context.titles(#Predicate { $0.isLong == isLong }) == ["b9", "caf\u{E9}"])
        #expect(try context.titles(#Predicate { $0.title.count == count }) == ["a"])
    }

    @Test func unsavedChangesCountUnlessTheyAreLeftOut() throws {
        context.insert(Book("new"))
        var descriptor = FetchDescriptor<Book>()
        #expect(try context.fetchCount(descriptor) == 5)
        descriptor.includePendingChanges = false
        #expect(try context.fetchCount(descriptor) == 4)
    }

    @Test func batchesKeepTheOrder() throws {
        var descriptor = FetchDescriptor<Book>(sortBy: [.init(\.title)])
        descriptor.relationshipKeyPathsForPrefetching = [\.author]
        var seen: [String] = []
        try context.fresh.enumerate(descriptor, batchSize: 3) { seen.append($0.title) }
        #expect(
            try seen == ["a", "B2", "b9", "b10"] && context.fresh.fetch(descriptor, batchSize: 3).map(\.title) == seen)
    }

    @Test func aModelOutsideTheSchemaIsAnError() {
        let error = #expect(throws: (any Error).self) { try context.all(Note.self) }
        #expect(error?.localizedDescription.contains("not in the container's schema") == true)
    }
}
