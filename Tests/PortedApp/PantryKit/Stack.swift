import Combine
import CoreData
import os.log

@objc protocol StackDelegate {
    @objc optional func stackDidSave(count: Int)
    @objc optional func shouldCount(_ name: String) -> Bool
}

public final class Stack: NSObject {
    public let container = NSPersistentContainer(name: "Pantry")
    weak var delegate: StackDelegate?
    public private(set) var saves = 0

    public static var bundle: Bundle { .module }

    public static var emptyMessage: String { String(localized: "empty.shelf", bundle: .module, comment: "A hint") }

    public override init() {
        super.init()
        container.persistentStoreDescriptions = [NSPersistentStoreDescription(url: URL(fileURLWithPath: "/dev/null"))]
        container.loadPersistentStores { _, error in precondition(error == nil, "\(String(describing: error))") }
        NotificationCenter.default.addObserver(
            self, selector: #selector(didSave(notification:)), name: .NSManagedObjectContextDidSave,
            object: container.viewContext)
    }

    public func stopCounting() { NotificationCenter.default.removeObserver(self) }

    @objc private func didSave(notification: Notification) {
        guard delegate?.shouldCount?(notification.name.rawValue) ?? true else { return }
        saves += 1
        delegate?.stackDidSave?(count: saves)
    }
}

final class Counter: NSObject, StackDelegate {
    var isCounting = true
    private(set) var last = 0

    func stackDidSave(count: Int) { last = count }

    func shouldCount(_ name: String) -> Bool { isCounting }
}

extension NSManagedObjectContext {
    public func all<Object: NSManagedObject>(_ type: Object.Type) throws -> [Object] {
        try fetch(Object.fetchRequest() as! NSFetchRequest<Object>)
    }

    /// Apps often declare this themselves.
    public func performAndWait<Result>(_ block: () throws -> Result) throws -> Result {
        var result: Swift.Result<Result, Error>?
        performAndWait { result = Swift.Result(catching: block) }
        guard let result else { throw CocoaError(.coreData) }
        return try result.get()
    }
}
