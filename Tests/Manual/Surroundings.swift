// What the examples of the manual and the doc comments take for granted. `Scripts/check-snippets.py` type-checks them
// beside it; nothing runs.
import CoreData

func given<Value>() -> Value { fatalError("The examples are not run.") }

var container: NSPersistentContainer { given() }
var coordinator: NSPersistentStoreCoordinator { given() }
var description: NSPersistentStoreDescription { given() }
var context: NSManagedObjectContext { given() }
var other: NSManagedObjectContext { given() }
var request: NSFetchRequest<Book> { given() }
var delegate: any NSFetchedResultsControllerDelegate { given() }
var model: NSManagedObjectModel { given() }
var old: NSManagedObjectModel { given() }
var new: NSManagedObjectModel { given() }

var url: URL { given() }
var oldURL: URL { given() }
var newURL: URL { given() }
var seedURL: URL { given() }
var userURL: URL { given() }
var modelURL: URL { given() }
var mappingURL: URL { given() }

var passphrase: String { given() }
var oldKey: String { given() }
var newKey: String { given() }

var book: Book { given() }
var shop: Shop { given() }
var shelf: NSManagedObject { given() }
nonisolated(unsafe) var lastToken: NSPersistentHistoryToken?

func show(_ books: [Book]) {}

final class Author: NSManagedObject { var name: String? }

final class Book: NSManagedObject {
    var title: String?
    var author: Author?
}

final class Photo: NSManagedObject { var title: String? }

final class Shop: NSManagedObject { var place: [String: Any]? }

final class JSONStore: NSIncrementalStore, @unchecked Sendable {}
