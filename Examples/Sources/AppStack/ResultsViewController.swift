import CoreData
import CoreDataTerminal

/// A screen that shows a fetch request's results, and follows their changes while it is on top.
open class ResultsViewController<Object: NSManagedObject>: TableViewController {
    public let controller: NSFetchedResultsController<Object>
    public private(set) lazy var rows: FetchedResultsDataSource<Object> = FetchedResultsDataSource(
        tableView: tableView, controller: controller
    ) { [unowned self] in cell(for: $0) }

    public init(
        title: String, request: NSFetchRequest<Object>, context: NSManagedObjectContext, sectionKey: String? = nil
    ) {
        controller = NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: sectionKey, cacheName: nil)
        super.init(title: title)
    }

    public var context: NSManagedObjectContext { controller.managedObjectContext }

    /// Override it to say what a row shows.
    open func cell(for object: Object) -> TableViewCell { TableViewCell(text: object.description) }

    open override func viewWillAppear() throws { try rows.resume() }

    open override func viewDidDisappear() { rows.pause() }
}
