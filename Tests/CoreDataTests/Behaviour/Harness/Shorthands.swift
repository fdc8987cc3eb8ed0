import CoreData
import Testing

extension NSManagedObjectContext {
    @discardableResult
    func add(_ entity: String, _ name: String? = nil, _ values: [String: Any] = [:]) -> NSManagedObject {
        let object = NSEntityDescription.insertNewObject(forEntityName: entity, into: self)
        object["name"] = name
        object.setValuesForKeys(values)
        return object
    }

    func all(_ entity: String, where format: String? = nil, _ arguments: Any..., by key: String = "name") throws
        -> [NSManagedObject]
    {
        let request = NSFetchRequest<NSManagedObject>(entityName: entity)
        request.predicate = try format.map { try NSPredicate(validating: $0, arguments: arguments) }
        request.sortDescriptors = [NSSortDescriptor(key: key, ascending: true)]
        return try fetch(request)
    }

    /// The object with this name.
    func one(_ entity: String, _ name: String) throws -> NSManagedObject {
        try #require(try all(entity, where: "name == %@", name).first)
    }

    /// The result of a function such as `sum:` over the saved objects.
    func aggregate(_ function: String, of key: String, in entity: String = "Item") throws -> Any? {
        let column = NSExpressionDescription()
        column.name = "result"
        column.expression = NSExpression(forFunction: function, arguments: [NSExpression(forKeyPath: key)])
        let request = NSFetchRequest<NSDictionary>(entityName: entity)
        request.resultType = .dictionaryResultType
        request.propertiesToFetch = [column]
        return try fetch(request).first?["result"]
    }

    /// The error of a save that has to fail.
    func failedSave(sourceLocation: SourceLocation = #_sourceLocation) throws -> NSError {
        try cocoaError(sourceLocation: sourceLocation) { try save() }
    }
}

extension NSManagedObject {
    subscript(key: String) -> Any? {
        get { value(forKey: key) }
        set { setValue(newValue, forKey: key) }
    }

    /// The name, or "nil".
    var label: String { self["name"] as? String ?? "nil" }

    /// The names of a relationship's destinations: in its order if it has one, and otherwise sorted.
    func labels(_ key: String) -> [String] {
        switch self[key] {
        case let ordered as NSOrderedSet: ordered.array.labels
        case let set as NSSet: set.allObjects.labels.sorted()
        case let other: [other as Any].labels
        }
    }
}

extension Sequence {
    /// The names of the managed objects.
    var labels: [String] { compactMap { ($0 as? NSManagedObject)?.label } }
}

extension NSError {
    /// The failures of a validation, as "key code" and sorted.
    var failures: [String] {
        (userInfo[NSDetailedErrorsKey] as? [NSError] ?? [self])
            .map { "\($0.userInfo[NSValidationKeyErrorKey] ?? "-") \($0.code)" }.sorted()
    }
}

/// The error that the body has to throw, which must be in the Cocoa domain.
func cocoaError(sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Any) throws -> NSError {
    let error = try #require(throws: NSError.self, sourceLocation: sourceLocation) { try body() }
    #expect(error.domain == NSCocoaErrorDomain, sourceLocation: sourceLocation)
    return error
}

/// Observes one sender's notifications for as long as it lives.
///
/// Unchecked because notifications are delivered on the thread that posts them, which is the test's own.
final class NotificationLog: @unchecked Sendable {
    private(set) var notifications: [Notification] = []
    private var tokens: [any NSObjectProtocol] = []
    private let reaction: (Notification) -> Void

    init(_ names: Notification.Name..., from sender: AnyObject, reaction: @escaping (Notification) -> Void = { _ in }) {
        self.reaction = reaction
        tokens = names.map { name in
            NotificationCenter.default.addObserver(forName: name, object: sender, queue: nil) { [weak self] in
                self?.notifications.append($0)
                self?.reaction($0)
            }
        }
    }

    deinit {
        for token in tokens { NotificationCenter.default.removeObserver(token) }
    }

    /// For each notification since the last call, the sorted names of the objects under each key that has any.
    func take() -> [[String: [String]]] {
        defer { notifications = [] }
        return notifications.map { notification in
            let sets = (notification.userInfo as? [String: Any] ?? [:]).compactMapValues { $0 as? Set<NSManagedObject> }
            return sets.filter { !$1.isEmpty }.mapValues { $0.labels.sorted() }
        }
    }
}

extension Trait where Self == TimeLimitTrait {
    /// Turns a hang into a failure. A suspended test waits behind all the others for a thread, so the limit must be well
    /// above the time of the whole run.
    static var endsEventually: TimeLimitTrait { .timeLimit(.minutes(30)) }
}
