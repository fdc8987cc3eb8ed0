import CoreData

/// Fetches models, keeps one instance of each, and tracks their changes until you save or discard them.
///
/// A container's `mainContext` saves automatically. Any other context saves only when you call `save()`, unless you set
/// `autosaveEnabled`. Each context merges the saves of its container's other contexts, at the latest before its next
/// fetch, and keeps its own unsaved changes on top. A model keeps its context alive.
///
/// ```swift
/// let context = ModelContext(container)
/// context.insert(Book(title: "Emma", year: 1815))
/// try context.delete(model: Book.self, where: #Predicate { $0.year < 1800 })
/// try context.save()
/// let books = try context.fetch(FetchDescriptor<Book>())
/// ```
///
/// Use a context and its models from one thread or actor at a time. To work with a saved model in another context, pass
/// its `persistentModelID` to that context's `model(for:)`. Inserting a model that belongs to another context stops the
/// program, and so does inserting one whose class is not in the container's schema.
///
/// `save()` throws Core Data's validation and store errors, and the changes then stay pending. A failed autosave writes
/// its error to standard error. A duplicate of a unique value is not an error: the save updates the model that has the
/// value.
public class ModelContext: Equatable {
    /// The keys in the user info of `didSave`. Each of the first three has an array of `PersistentIdentifier`.
    public enum NotificationKey: String, Sendable {
        case insertedIdentifiers = "inserted"
        case updatedIdentifiers = "updated"
        case deletedIdentifiers = "deleted"
        /// Never present here.
        case invalidatedAllIdentifiers = "invalidatedAll"
        /// Never present here.
        case queryGeneration
    }

    /// Posted by a context before it saves changes.
    public static let willSave: Notification.Name = Notification.Name("SwiftDataModelContextWillSave")
    /// Posted by a context once it has saved changes.
    public static let didSave: Notification.Name = Notification.Name("SwiftDataModelContextDidSave")

    /// Whether the context saves soon after each change. At first only the main context does.
    ///
    /// It saves on the main queue or on its model actor. A context that is used anywhere else saves when it is freed.
    public var autosaveEnabled: Bool = false {
        didSet { if autosaveEnabled, hasChanges { didChange() } }
    }

    let stack: Stack
    let managed: NSManagedObjectContext = NSManagedObjectContext(concurrencyType: .confinementConcurrencyType)
    let inbox: Inbox = Inbox()
    /// How often the inbox has overflowed. Live results have to be fetched again after each time.
    var overflowCount: Int = 0
    var lookUpPaths: LookUpPaths = LookUpPaths()
    /// Nil for the main context, which its container holds.
    private var retainedContainer: ModelContainer?
    private var postponedDrafts: [(draft: Draft, group: DraftGroup?)] = []
    private var lastSave: SavedIDs?

    /// A new context, with no models yet.
    public convenience init(_ container: ModelContainer) {
        self.init(stack: container.stack)
        retainedContainer = container
    }

    convenience init(mainContextOf stack: Stack) {
        self.init(stack: stack)
        inbox.queue = .main
        autosaveEnabled = true
    }

    private init(stack: Stack) {
        self.stack = stack
        managed.persistentStoreCoordinator = stack.coordinator
        // This also makes a duplicate of a unique value update the model that has it.
        managed.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
        managed.refreshOutdatedObjectsOnFetch()
        managed.onFirstChange { [inbox] in inbox.context?.didChange() }
        managed.onSave = { [inbox] saved in
            inbox.context?.lastSave = saved
            for other in stack.inboxes.all where other !== inbox { other.add(saved) }
        }
        inbox.reference.target = self
        stack.inboxes.insert(inbox)
    }

    deinit {
        stack.inboxes.remove(ObjectIdentifier(inbox))
        if autosaveEnabled, managed.hasChanges { Log.failure(of: saveManagedContext) }
    }

    /// The container whose stores it reads and writes.
    public var container: ModelContainer { retainedContainer ?? stack.container }

    /// Goes into the history with each save.
    public var author: String? {
        get { managed.transactionAuthor }
        set { managed.transactionAuthor = newValue }
    }

    /// Records the context's changes. Nil at first.
    public var undoManager: UndoManager? {
        get { managed.undoManager }
        set { managed.undoManager = newValue }
    }

    /// Whether any model is inserted, changed or deleted.
    public var hasChanges: Bool { managed.hasChanges || !postponedDrafts.isEmpty }

    /// The models that the next save inserts, oldest first.
    public var insertedModelsArray: [any PersistentModel] { models(\.insertedObjects) }

    /// The stored models that have been changed.
    public var changedModelsArray: [any PersistentModel] { models(\.updatedObjects) }

    /// The models that the next save deletes.
    public var deletedModelsArray: [any PersistentModel] { models(\.deletedObjects).filter(\.isDeleted) }

    /// Whether both are the same context.
    public static func == (lhs: ModelContext, rhs: ModelContext) -> Bool { lhs === rhs }

    // MARK: Changing

    /// Adds a model, with all that it is linked to. Inserting one again does nothing, or takes back its own deletion. To
    /// take back a cascade too, use `rollback()` or undo.
    ///
    /// A model of another context, or of a class that the schema lacks, stops the program.
    public func insert<T: PersistentModel>(_ model: T) {
        // Once it is inserted, the model has to keep this context alive in place of its draft's group.
        if case .draft(let draft) = model.backing() {
            model._modelStorage = _ModelStorage(object: draft.insert(into: self), owner: self)
            return
        }
        defer { model._join() }
        guard let owner = model.modelContext, let object = model.backing().object else {
            model.requiredDraft().insert(into: self)
            return
        }
        guard owner === self else {
            fatalError("This \(T.self) belongs to another context. Use model(for:) to get it in this one.")
        }
        managed.insert(object)
    }

    /// Marks a model for deletion by the next save, and applies its delete rules. One that was never saved is discarded.
    public func delete<T: PersistentModel>(_ model: T) {
        guard model.modelContext != nil else { return }
        insertPostponedDrafts()
        managed.delete(adopt(model))
    }

    /// Marks the models that match for deletion by the next save, as `delete(_:)` does.
    public func delete<T: PersistentModel>(
        model: T.Type, where predicate: Predicate<T>? = nil, includeSubclasses: Bool = true
    ) throws {
        let objects = try running(FetchDescriptor(predicate: predicate)) { (request: NSFetchRequest<NSManagedObject>) in
            request.includesSubentities = includeSubclasses
            return try managed.fetch(request)
        }
        objects.forEach(managed.delete)
    }

    /// Applies delete rules, and ends the undo manager's current step.
    public func processPendingChanges() {
        insertPostponedDrafts()
        managed.performAndWait(managed.processPendingChanges)
    }

    /// Writes all changes, in one transaction for each store.
    ///
    /// - Throws: A validation or store error. Nothing is written then, and the changes stay pending.
    public func save() throws {
        guard hasChanges else { return }
        NotificationCenter.default.post(name: Self.willSave, object: self)
        insertPostponedDrafts()
        try saveManagedContext()
        guard let saved = lastSave.take() else { return }
        let identifiers: [NotificationKey: [NSManagedObjectID]] = [
            .insertedIdentifiers: saved.inserted, .updatedIdentifiers: saved.updated,
            .deletedIdentifiers: saved.deleted,
        ]
        let userInfo = identifiers.map { ($0.rawValue, $1.map(PersistentIdentifier.init)) }
        NotificationCenter.default.post(
            name: Self.didSave, object: self, userInfo: Dictionary(uniqueKeysWithValues: userInfo))
    }

    // MARK: Models and their objects

    func model(of object: NSManagedObject) -> any PersistentModel {
        let object = unsafeDowncast(object, to: ModelObject.self)
        return object.reference.target as? any PersistentModel ?? makeModel(of: object)
    }

    /// The object must be of that class's entity.
    @inline(__always)
    func model<T: PersistentModel>(_: T.Type, of object: NSManagedObject) -> T {
        let object = unsafeDowncast(object, to: ModelObject.self)
        return unsafeDowncast(object.reference.target ?? makeModel(of: object), to: T.self)
    }

    @inline(__always)
    private func makeModel(of object: ModelObject) -> any PersistentModel {
        let entity = object.entityIndex
        let binding = Unmanaged.passUnretained(stack.bindings[entity])
        return binding._withUnsafeGuaranteedRef { binding in
            let model = binding.layout.makeModel(_ModelStorage(object: object, owner: self))
            object.binding = binding
            object.reference.target = model
            return model
        }
    }

    /// The model's object in this context. A model that is in none is inserted.
    func adopt(_ model: any PersistentModel) -> ModelObject {
        guard let owner = model.modelContext, let object = model.backing().object else {
            return model.requiredDraft().insert(into: self)
        }
        if owner === self { return object }
        guard owner.stack === stack, object.isStored else {
            fatalError("This \(type(of: model)) belongs to another context. Save it, and use model(for:) in this one.")
        }
        return unsafeDowncast(managed.object(with: object.objectID), to: ModelObject.self)
    }

    func postponeInsertion(of draft: Draft) {
        postponedDrafts.append((draft, draft.group))
        didChange()
    }

    func insertPostponedDrafts() {
        guard !postponedDrafts.isEmpty else { return }
        for (draft, group) in exchange(&postponedDrafts, with: []) where draft.object == nil {
            withExtendedLifetime(group) { draft.requiredModel()._join() }
        }
    }

    private func models(_ list: KeyPath<NSManagedObjectContext, Set<NSManagedObject>>) -> [any PersistentModel] {
        insertPostponedDrafts()
        return managed[keyPath: list].sorted { PersistentIdentifier($0.address) < PersistentIdentifier($1.address) }
            .map(model)
    }

    // MARK: Events

    private func saveManagedContext() throws {
        if stack.configurations.contains(where: \.isStoredInMemoryOnly),
            !stack.configurations.contains(where: \.allowsSave)
        {
            throw ErrorCode.fileWriteNoPermission.error("The store's configuration does not allow saving.")
        }
        try managed.performAndWait {
            try clearOneWayLinks()
            try managed.save()
        }
    }

    /// No delete rule reaches a to-one that has no inverse, so it would go on naming a row that is gone.
    private func clearOneWayLinks() throws {
        guard !stack.oneWayLinks.isEmpty else { return }
        managed.processPendingChanges()
        let deleted = managed.deletedObjects
        for link in stack.oneWayLinks {
            let targets = deleted.filter { link.destinations.contains($0.entityIndex) }
            guard !targets.isEmpty else { continue }
            let request = NSFetchRequest<NSManagedObject>(entityName: link.entityName)
            request.predicate = NSPredicate(format: "%K IN %@", link.name, Array(targets))
            for owner in try managed.fetch(request) { owner.setValue(nil, forKey: link.name) }
        }
    }

    private func didChange() {
        inbox.wake(otherwiseOn: autosaveEnabled && Thread.isMainThread ? .main : nil, retaining: autosaveEnabled)
    }

    /// Comes on the context's queue, after its own changes or another context's save.
    func endEvent() {
        catchUp()
        processPendingChanges()
        if autosaveEnabled { Log.failure(of: save) }
    }
}
