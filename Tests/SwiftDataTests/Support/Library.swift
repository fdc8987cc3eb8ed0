import SwiftData

enum Genre: String, Codable, CaseIterable {
    case novel, poetry, science

    var isFiction: Bool { self != .science }
}

enum Lending: Codable, Equatable {
    case shelved
    case lent(to: String, days: Int)
    case lost(String)
    case ordered
}

struct Place: Codable, Equatable {
    var room: String
    var shelf: Int?
}

@Model final class Author {
    @Attribute(.unique) var name: String
    var born: Int?
    var home: Place?
    @Relationship(deleteRule: .cascade, inverse: \Book.author) var books: [Book] = []

    init(_ name: String, born: Int? = nil, books: [Book] = []) {
        self.name = name
        self.born = born
        self.books = books
    }
}

@Model class Book {
    #Index<Book>([\.title], [\.genre, \.pages])

    var title: String
    var subtitle: String?
    var pages = 0
    var rating: Double?
    var isRead: Bool = false
    var genre: Genre = Genre.novel
    var lending: Lending = Lending.shelved
    var place: Place = Place(room: "hall")
    var keywords: [String] = []
    var author: Author?
    @Transient var marks: [Int] = []

    var isLong: Bool { pages > 2 }

    init(_ title: String, pages: Int = 0, author: Author? = nil) {
        self.title = title
        self.pages = pages
        self.author = author
    }
}

@Model final class Comic: Book {
    var issue: Int
    var inker: String = "nobody"

    init(_ title: String, issue: Int, author: Author? = nil) {
        self.issue = issue
        super.init(title, author: author)
    }
}
