import CoreData

/// Fills a table from a results controller, and keeps it up to date. The controller's context is on the main queue.
///
///     lazy var notes = FetchedResultsDataSource(tableView: tableView, controller: controller) { note in
///         TableViewCell(text: note.title)
///     }
///
///     override func viewWillAppear() throws { try notes.resume() }
///     override func viewDidDisappear() { notes.pause() }
///
/// It takes the place of the table's data source and of the controller's delegate. Neither keeps it alive.
@MainActor
public final class FetchedResultsDataSource<Object: NSManagedObject>: NSObject {
    /// The controller whose results the table shows. After a change to its request, call `performFetch()`.
    public let controller: NSFetchedResultsController<Object>
    /// True until the first `resume()`.
    public private(set) var isPaused: Bool = true

    private let tableView: TableView
    private let header: @MainActor (any NSFetchedResultsSectionInfo) -> String?
    private let cell: @MainActor (Object) -> TableViewCell
    /// As of when the table last counted them, since the controller makes the array anew each time.
    private var sections: [any NSFetchedResultsSectionInfo] = []

    /// - Parameters:
    ///   - tableView: The table to fill.
    ///   - controller: The controller, which need not have fetched.
    ///   - header: A section's title. The default is its name, and no header for an empty name.
    ///   - cell: What to show for an object. It is called whenever the row is drawn.
    public init(
        tableView: TableView, controller: NSFetchedResultsController<Object>,
        header: @escaping @MainActor (any NSFetchedResultsSectionInfo) -> String? = { $0.name.isEmpty ? nil : $0.name },
        cell: @escaping @MainActor (Object) -> TableViewCell
    ) {
        self.tableView = tableView
        self.controller = controller
        self.header = header
        self.cell = cell
        super.init()
        tableView.dataSource = self
    }

    /// Nil when there are no rows.
    public var selectedObject: Object? { tableView.indexPathForSelectedRow.map(controller.object(at:)) }

    /// Selects an object's row, if it has one. The object may have been inserted or changed just now.
    public func select(_ object: Object) {
        controller.managedObjectContext.processPendingChanges()
        if let indexPath = controller.indexPath(forObject: object) { tableView.selectRow(at: indexPath) }
    }

    /// Stops following changes, for a table that is off screen. Its rows stay as they are.
    public func pause() {
        isPaused = true
        controller.delegate = nil
    }

    /// Fetches again, and follows changes from then on.
    public func resume() throws {
        try performFetch()
        isPaused = false
        controller.delegate = self
    }

    /// Fetches and reloads the table, as is needed after a change to the request. The selection stays with its object.
    public func performFetch() throws {
        let selection = selectedObject
        try controller.performFetch()
        tableView.reloadData()
        if let selection { select(selection) }
    }
}

extension FetchedResultsDataSource: TableViewDataSource {
    /// The number of the controller's sections, or 0 until it has fetched.
    public func numberOfSections(in tableView: TableView) -> Int {
        sections = controller.sections ?? []
        return sections.count
    }

    /// The number of objects in the controller's section.
    public func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int {
        sections[section].numberOfObjects
    }

    /// What the `header` closure gives for the section.
    public func tableView(_ tableView: TableView, titleForHeaderInSection section: Int) -> String? {
        header(sections[section])
    }

    /// What the `cell` closure gives for the row's object.
    public func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell {
        cell(controller.object(at: indexPath))
    }
}

extension FetchedResultsDataSource: @preconcurrency NSFetchedResultsControllerDelegate {
    /// Starts a batch of table updates.
    public func controllerWillChangeContent(_ controller: NSFetchedResultsController<any NSFetchRequestResult>) {
        tableView.beginUpdates()
    }

    /// Adds a section's insertion or deletion to the batch.
    public func controller(
        _ controller: NSFetchedResultsController<any NSFetchRequestResult>,
        didChange sectionInfo: any NSFetchedResultsSectionInfo, atSectionIndex sectionIndex: Int,
        for type: NSFetchedResultsChangeType
    ) {
        if type == .insert { tableView.insertSections([sectionIndex]) }
        if type == .delete { tableView.deleteSections([sectionIndex]) }
    }

    /// Adds a row's insertion, deletion, reload or move to the batch.
    public func controller(
        _ controller: NSFetchedResultsController<any NSFetchRequestResult>, didChange anObject: Any,
        at indexPath: IndexPath?, for type: NSFetchedResultsChangeType, newIndexPath: IndexPath?
    ) {
        switch (type, indexPath, newIndexPath) {
        case (.insert, _, let new?): tableView.insertRows(at: [new])
        case (.delete, let old?, _): tableView.deleteRows(at: [old])
        case (.update, let old?, _): tableView.reloadRows(at: [old])
        case (.move, let old?, let new?): tableView.moveRow(at: old, to: new)
        default: preconditionFailure("The results controller reported a change without its index path.")
        }
    }

    /// Applies the batch to the table.
    public func controllerDidChangeContent(_ controller: NSFetchedResultsController<any NSFetchRequestResult>) {
        tableView.endUpdates()
    }
}
