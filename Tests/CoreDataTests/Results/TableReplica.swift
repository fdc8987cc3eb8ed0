import CoreData

/// A delegate that keeps its own copy of the results, by the rules of `UITableView`'s batch updates alone.
///
/// Deletions, reloads and the sources of moves count in the old state, and insertions and destinations in the new.
final class TableReplica: NSObject, NSFetchedResultsControllerDelegate {
    struct Section: Equatable {
        var name: String
        var rows: [NSManagedObject]
    }

    private(set) var sections: [Section] = []
    /// What a table view would have raised an exception for.
    private(set) var violations: [String] = []
    private(set) var batchCount: Int = 0
    private var log: [String] = []
    private var deletedSections: [Int] = []
    private var insertedSections: [(index: Int, name: String)] = []
    private var left: [IndexPath] = []
    private var reloaded: [IndexPath] = []
    private var arrived: [(path: IndexPath, object: NSManagedObject)] = []

    /// Fetches, and becomes the delegate.
    init(_ controller: NSFetchedResultsController<NSManagedObject>) throws {
        super.init()
        controller.delegate = self
        try controller.performFetch()
        sections = Self.contents(of: controller)
    }

    static func contents(of controller: NSFetchedResultsController<NSManagedObject>) -> [Section] {
        (controller.sections ?? []).map { Section(name: $0.name, rows: $0.objects as? [NSManagedObject] ?? []) }
    }

    /// The changes since the last call, in the order of their callbacks.
    func take() -> [String] {
        defer { log = [] }
        return log
    }

    func controllerWillChangeContent(_ controller: NSFetchedResultsController<any NSFetchRequestResult>) {
        checkCounts(controller, "before")
        (deletedSections, insertedSections, left, reloaded, arrived) = ([], [], [], [], [])
    }

    func controller(
        _ controller: NSFetchedResultsController<any NSFetchRequestResult>,
        didChange sectionInfo: any NSFetchedResultsSectionInfo, atSectionIndex index: Int,
        for type: NSFetchedResultsChangeType
    ) {
        log.append("\(type) section \(index) \(sectionInfo.name)")
        check(left.isEmpty && arrived.isEmpty && reloaded.isEmpty, "a section came after a row")
        if type == .insert { insertedSections.append((index, sectionInfo.name)) } else { deletedSections.append(index) }
    }

    func controller(
        _ controller: NSFetchedResultsController<any NSFetchRequestResult>, didChange anObject: Any, at old: IndexPath?,
        for type: NSFetchedResultsChangeType, newIndexPath new: IndexPath?
    ) {
        log.append(
            ([type] + [old, new].compactMap { $0.map { "\($0.section).\($0.row)" } } as [Any]).map { "\($0)" }.joined(
                separator: " "))
        guard let object = anObject as? NSManagedObject else { return check(false, "a row is no object") }
        check((old == nil) == (type == .insert) && (new == nil) == (type == .delete), "the paths do not fit \(type)")
        if let old {
            check(row(at: old) === object, "\(old) is not the old place of its object")
            check(!left.contains(old) && !reloaded.contains(old), "\(old) changed twice")
            if type == .update { reloaded.append(old) } else { left.append(old) }
        }
        if let new {
            check(controller.indexPath(forObject: object) == new, "\(new) is not the new place of its object")
            if type != .update { arrived.append((new, object)) }
        }
    }

    func controllerDidChangeContent(_ controller: NSFetchedResultsController<any NSFetchRequestResult>) {
        batchCount += 1
        guard violations.isEmpty else { return }
        check(!reloaded.contains { deletedSections.contains($0.section) }, "a row of a deleted section was reloaded")
        for path in left.sorted(by: >) { sections[path.section].rows.remove(at: path.row) }
        for index in deletedSections.sorted(by: >) {
            check(sections.remove(at: index).rows.isEmpty, "the rows of a deleted section were not reported")
        }
        for (index, name) in insertedSections.sorted(by: { $0.index < $1.index }) {
            guard index <= sections.count else { return check(false, "section \(index) cannot be inserted") }
            sections.insert(Section(name: name, rows: []), at: index)
        }
        for (path, object) in arrived.sorted(by: { $0.path < $1.path }) {
            guard path.section < sections.count, path.row <= sections[path.section].rows.count else {
                return check(false, "\(path) cannot be inserted")
            }
            sections[path.section].rows.insert(object, at: path.row)
        }
        checkCounts(controller, "after")
    }

    private func row(at path: IndexPath) -> NSManagedObject? {
        sections.dropFirst(path.section).first?.rows.dropFirst(path.row).first
    }

    private func checkCounts(_ controller: NSFetchedResultsController<any NSFetchRequestResult>, _ when: String) {
        check(controller.sections?.map(\.numberOfObjects) == sections.map(\.rows.count), "the counts differ \(when)")
    }

    private func check(_ holds: Bool, _ violation: @autoclosure () -> String) {
        if !holds { violations.append(violation()) }
    }
}

extension NSManagedObjectContext {
    /// A controller of items. A sort key that starts with a minus descends.
    func itemController(
        by keys: String..., where format: String? = nil, sections: String? = nil,
        _ configure: (NSFetchRequest<NSManagedObject>) -> Void = { _ in }
    ) -> NSFetchedResultsController<NSManagedObject> {
        let request = NSFetchRequest<NSManagedObject>(entityName: "Item")
        request.sortDescriptors = keys.map {
            NSSortDescriptor(key: String($0.trimmingPrefix("-")), ascending: !$0.hasPrefix("-"))
        }
        request.predicate = format.map { NSPredicate(format: $0) }
        configure(request)
        return NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: self, sectionNameKeyPath: sections, cacheName: nil)
    }

    /// Merges the saves of another context, which are all made before the first is merged.
    func mergeSaves(_ edits: ((NSManagedObjectContext) throws -> Void)...) throws {
        let other = NSManagedObjectContext(.privateQueue)
        other.persistentStoreCoordinator = persistentStoreCoordinator
        let log = NotificationLog(.NSManagedObjectContextDidSaveObjectIDs, from: other)
        for edit in edits {
            try other.performAndWait {
                try edit(other)
                try other.save()
            }
        }
        for save in log.notifications {
            NSManagedObjectContext.mergeChanges(fromRemoteContextSave: save.userInfo ?? [:], into: levels)
        }
    }
}

extension ModelBuilder {
    /// Items with a rank, a kind, a flag and an owner, who may be active.
    static var listed: ModelBuilder {
        owners().attribute("Item", "kind", .string).attribute("Item", "flag", .boolean)
            .attribute("Owner", "active", .boolean).attribute("Owner", "rank", .integer64)
    }
}
