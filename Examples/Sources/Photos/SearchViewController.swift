import AppStack
import CoreData
import CoreDataTerminal

/// What both screens do: search as you type, and delete.
class SearchViewController<Object: NSManagedObject>: ResultsViewController<Object> {
    private let searchKey: String
    private var searchText: String = ""

    init(title: String, request: NSFetchRequest<Object>, context: NSManagedObjectContext, searchKey: String) {
        self.searchKey = searchKey
        super.init(title: title, request: request, context: context)
    }

    /// What the rows must match besides the search.
    var scope: NSPredicate { NSPredicate(value: true) }

    override func viewWillAppear() throws {
        updatePredicate()
        try super.viewWillAppear()
    }

    override var keyCommands: [KeyCommand] {
        let search = KeyCommand("/", searchText.isEmpty ? "Search" : "Search (\(searchText))") {
            self.prompt("Search", text: self.searchText, onChange: self.search, completion: self.search)
        }
        guard let object = rows.selectedObject else { return [search] }
        let delete = KeyCommand("d", "Delete") {
            self.context.delete(object)
            // This only hands the change to the document, but it runs `willSave`, which updates the photo count.
            try self.context.save()
        }
        return [search, delete]
    }

    /// Call it when the scope has changed.
    func refetch() throws {
        updatePredicate()
        try rows.performFetch()
    }

    private func search(_ text: String) throws {
        searchText = text
        try refetch()
    }

    private func updatePredicate() {
        let matches = NSPredicate(format: "%K CONTAINS[cd] %@", searchKey, searchText)
        controller.fetchRequest.predicate =
            searchText.isEmpty ? scope : NSCompoundPredicate(andPredicateWithSubpredicates: [scope, matches])
    }
}
