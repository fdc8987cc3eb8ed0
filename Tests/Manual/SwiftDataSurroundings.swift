// What the examples in SwiftData's doc comments take for granted. `Scripts/check-snippets.py` type-checks them beside
// it; nothing runs.
import SwiftData

func given<Value>() -> Value { fatalError("The examples are not run.") }

var container: ModelContainer { given() }
var context: ModelContext { given() }
var url: URL { given() }

@Model final class Author {
    var name: String

    init(name: String) { self.name = name }
}

@Model final class Book {
    var title: String
    var year: Int
    var author: Author?

    init(title: String, year: Int) { (self.title, self.year) = (title, year) }
}
