import OpenCoreDataTestSupport
import Testing

@testable import SwiftData

/// Holds fetches to `Predicate.evaluate`, on random data and for random combinations of every kind of test.
@Suite struct RandomPredicateTests {
    private struct Operands {
        static let texts: [String] = ["", "a", "A", "ab", "é", "b'%"]

        let text: String
        let optionalText: String?
        let number: Int
        let optionalNumber: Int?
        let genre: Genre
        let order: ComparisonResult
        let authorID: PersistentIdentifier?
        let bookID: PersistentIdentifier

        init(_ books: [Book], _ random: inout SeededGenerator) {
            (text, optionalText) = (random.pick(Self.texts), random.pick([nil] + Self.texts))
            (number, optionalNumber) = (random.below(4), random.pick([nil, 0, 1]))
            (genre, order) = (random.pick(Genre.allCases), random.pick([.orderedSame, .orderedAscending]))
            (authorID, bookID) = (random.pick(books).author?.id, random.pick(books).id)
        }

        var forTheStore: [Predicate<Book>] {
            let (numbers, genres, ordered) = ([number, 3], [genre, .poetry], Lending.ordered)
            var all: [Predicate<Book>] = []
            all.append(#Predicate<Book> { $0.title == text })
            all.append(#Predicate<Book> { $0.subtitle == optionalText })
            all.append(#Predicate<Book> { $0.subtitle != text })
            all.append(#Predicate<Book> { $0.title < text })
            all.append(#Predicate<Book> { $0.title.contains(text) })
            all.append(#Predicate<Book> { $0.title.starts(with: text) })
            all.append(#Predicate<Book> { $0.title.isEmpty })
            all.append(#Predicate<Book> { $0.title.localizedStandardContains(text) })
            all.append(#Predicate<Book> { $0.title.caseInsensitiveCompare(text) == order })
            all.append(#Predicate<Book> { $0.subtitle?.contains(text) == true })
            all.append(#Predicate<Book> { ($0.subtitle ?? "a") == text })
            all.append(#Predicate<Book> { $0.pages * 2 - 1 >= number })
            all.append(#Predicate<Book> { $0.pages % 2 == 0 })
            all.append(#Predicate<Book> { (1..<3).contains($0.pages) })
            all.append(#Predicate<Book> { numbers.contains($0.pages) })
            all.append(#Predicate<Book> { ($0.rating ?? 1) / 2 > 0.5 })
            all.append(#Predicate<Book> { $0.rating == nil })
            all.append(#Predicate<Book> { $0.isRead })
            all.append(#Predicate<Book> { $0.isRead == ($0.pages > number) })
            all.append(#Predicate<Book> { $0.isRead ? $0.pages > 1 : $0.subtitle == nil })
            all.append(#Predicate<Book> { $0.genre == genre })
            all.append(#Predicate<Book> { $0.genre.rawValue == "novel" })
            all.append(#Predicate<Book> { $0.genre.isFiction })
            all.append(#Predicate<Book> { genres.contains($0.genre) })
            all.append(#Predicate<Book> { $0.lending == ordered })
            all.append(#Predicate<Book> { $0.place.room == text })
            all.append(#Predicate<Book> { $0.place.shelf == optionalNumber })
            all.append(#Predicate<Book> { $0.author == nil })
            all.append(#Predicate<Book> { $0.author?.name == text })
            all.append(#Predicate<Book> { $0.author?.born == optionalNumber })
            all.append(#Predicate<Book> { $0.author?.born == $0.place.shelf })
            all.append(#Predicate<Book> { $0.author?.home == nil })
            all.append(#Predicate<Book> { $0.author?.home?.shelf != number })
            all.append(#Predicate<Book> { $0.author?.persistentModelID == authorID })
            all.append(#Predicate<Book> { $0.id == bookID })
            all.append(#Predicate<Book> { $0.author?.books.count == number })
            all.append(#Predicate<Book> { $0 is Comic })
            all.append(
                #Predicate<Book> { book in book.author.flatMap { $0.books.contains { $0.pages > book.pages } } ?? false
                })
            all.append(#Predicate<Book> { $0.author?.books.allSatisfy { $0.subtitle != text } == true })
            all.append(#Predicate<Book> { $0.author?.books.filter { $0.isRead }.isEmpty == false })
            return all
        }

        var forModels: [Predicate<Book>] {
            let (lost, place) = (Lending.lost(text), Place(room: text, shelf: optionalNumber))
            var all: [Predicate<Book>] = []
            all.append(#Predicate<Book> { $0.isLong })
            all.append(#Predicate<Book> { $0.title.count == number })
            all.append(#Predicate<Book> { $0.keywords.contains(text) })
            all.append(#Predicate<Book> { $0.lending == lost })
            all.append(#Predicate<Book> { $0.place == place })
            all.append(#Predicate<Book> { $0.title.localizedCompare(text) == order })
            all.append(#Predicate<Book> { $0.marks.isEmpty })
            all.append(#Predicate<Book> { ($0 as? Comic)?.issue == number })
            return all
        }
    }

    private func fill(_ context: ModelContext, _ random: inout SeededGenerator) -> [Book] {
        func place() -> Place { Place(room: random.pick(Operands.texts), shelf: random.pick([nil, 0, 1])) }
        let authors = Operands.texts.map { Author($0, born: random.pick([nil, 0, 1])) }
        for author in authors where random.chance(0.6) { author.home = place() }
        return (0..<16).map { _ in
            let title = random.pick(Operands.texts)
            let book = context.add(random.chance(0.2) ? Comic(title, issue: random.below(3)) : Book(title))
            (book.subtitle, book.pages) = (random.pick([nil] + Operands.texts), random.below(5))
            (book.rating, book.isRead) = (random.pick([nil, 0.5, 3]), random.chance(0.5))
            (book.genre, book.place, book.author) = (random.pick(Genre.allCases), place(), random.pick([nil] + authors))
            (book.lending, book.keywords) = (random.pick([.ordered, .shelved, .lost("a")]), random.pick([[], ["a"]]))
            return book
        }
    }

    private func combination(of tests: [Predicate<Book>], depth: Int, _ random: inout SeededGenerator) -> Predicate<
        Book
    > {
        guard depth > 0 else { return random.pick(tests) }
        let (left, right) = (
            combination(of: tests, depth: depth - 1, &random), combination(of: tests, depth: 0, &random)
        )
        switch random.below(3) {
        case 0: return #Predicate { left.evaluate($0) && right.evaluate($0) }
        case 1: return #Predicate { left.evaluate($0) || right.evaluate($0) }
        default: return #Predicate { !left.evaluate($0) }
        }
    }

    @Test(arguments: 0..<Rounds.times(6), [false, true])
    func aFetchFindsWhatEvaluateAccepts(seed: Int, isSaved: Bool) throws {
        var random = SeededGenerator(seed: UInt64(seed))
        let context = try ModelContext.library()
        let books = fill(context, &random)
        if isSaved { try context.save() }
        for _ in 0..<3 {
            let operands = Operands(books, &random)
            let tests = operands.forTheStore + operands.forModels
            let negations = tests.map { test in #Predicate<Book> { !test.evaluate($0) } }
            let combinations = (0..<20).map { _ in combination(of: tests, depth: 3, &random) }
            for (position, predicate) in (tests + negations + combinations).enumerated() {
                let found = try context.fetch(FetchDescriptor(predicate: predicate))
                #expect(try found.map(\.id) == books.filter(predicate).map(\.id), "Predicate \(position)")
            }
        }
    }

    @Test func theStoreAnswersAllThatItCan() throws {
        var random = SeededGenerator(seed: 0)
        let context = try ModelContext.library()
        let operands = Operands(fill(context, &random), &random)
        func isExact(_ predicate: Predicate<Book>) -> Bool {
            PredicateReader(context, input: predicate.variable.key, of: Book._modelLayout)
                .necessaryCondition(predicate.expression).isExact
        }
        #expect(operands.forTheStore.enumerated().filter { !isExact($1) }.map(\.offset) == [])
        #expect(operands.forModels.enumerated().filter { isExact($1) }.map(\.offset) == [])
    }
}
