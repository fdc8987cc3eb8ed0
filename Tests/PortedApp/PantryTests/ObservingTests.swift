import CoreData
import PantryKit
import XCTest

private final class NameObserver: NSObject {
    var names: [String] = []

    override func observeValue(
        forKeyPath keyPath: String?, of object: Any?, change: [NSKeyValueChangeKey: Any]?,
        context: UnsafeMutableRawPointer?
    ) {
        guard keyPath == #keyPath(Item.name), let name = change?[.newKey] as? String else {
            return super.observeValue(forKeyPath: keyPath, of: object, change: change, context: context)
        }
        names.append(name)
    }
}

final class ObservingTests: PantryTestCase, NSFetchedResultsControllerDelegate {
    private var shown: [String] = []

    func testBothFormsOfKeyValueObserving() {
        let (honey, observer) = (item("Honey"), NameObserver())
        var counts: [Int16?] = []
        let observation = honey.observe(\.count, options: [.initial, .new]) { _, change in
            counts.append(change.newValue)
        }
        honey.addObserver(observer, forKeyPath: #keyPath(Item.name), options: .new, context: nil)
        (honey.count, honey.name) = (2, "Jam")
        observation.invalidate()
        honey.removeObserver(observer, forKeyPath: #keyPath(Item.name))
        (honey.count, honey.name) = (3, "Salt")
        XCTAssertEqual(counts.last, 2)
        XCTAssertEqual(counts.count, 2)
        XCTAssertEqual(observer.names, ["Jam"])
    }

    func testADelegateCanCastItsController() throws {
        let request = Item.fetchRequest()
        request.sortDescriptors = [NSSortDescriptor(keyPath: \Item.name, ascending: true)]
        let controller = NSFetchedResultsController(
            fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: nil, cacheName: "Items")
        controller.delegate = self
        try controller.performFetch()
        item("Rice")
        try context.save()
        XCTAssertEqual(shown, ["Rice"])
    }

    func controllerDidChangeContent(_ controller: NSFetchedResultsController<NSFetchRequestResult>) {
        shown = (controller as? NSFetchedResultsController<Item>)?.fetchedObjects?.map(\.name) ?? []
    }
}
