import Foundation
import OpenCoreDataFoundation

/// A Core Data stack in a file package, which saves itself.
///
///     let document = UIManagedDocument(fileURL: url)
///     let exists = FileManager.default.fileExists(atPath: url.path)
///     guard exists ? await document.open() : await document.save(to: url, for: .forCreating) else { … }
///
/// Its operations run one after another, and call their handlers on the main queue. A released document saves its
/// objects and closes its store.
@preconcurrency @MainActor
open class UIManagedDocument: NSObject {
    /// Where the package is. Saving to another URL changes it.
    public private(set) var fileURL: URL
    /// Set it before the document is opened or created.
    open var persistentStoreOptions: [AnyHashable: Any]?
    /// Set it before the document is opened or created.
    open var modelConfiguration: String?
    /// When the package was last changed, as of this document's last reading or saving.
    open var fileModificationDate: Date?

    /// Each change posts `stateChangedNotification`.
    open private(set) var documentState: State = .closed {
        didSet {
            guard documentState != oldValue else { return }
            NotificationCenter.default.post(name: Self.stateChangedNotification, object: self)
        }
    }

    /// The time from a change to its autosave.
    final var autosaveDelay: Duration = .seconds(15)
    final var pendingAutosave: Task<Void, Never>?
    final var lastOperation: Task<Void, Never>?
    /// The changes that were reported to the document, less those that were undone.
    final var changeCount: Int = 0
    private lazy var mergedModel: NSManagedObjectModel = .mergedModel(from: nil) ?? NSManagedObjectModel()
    private var undoSteps: UndoStepObserver?

    final private(set) lazy var stack: DocumentStack = {
        let stack = DocumentStack(model: managedObjectModel) { [weak self] in
            Task { @MainActor [weak self] in self?.scheduleAutosave() }
        }
        follow(UndoManager(), in: stack.context)
        return stack
    }()

    /// A closed document. No file is touched until it is opened, or saved for creating.
    public init(fileURL url: URL) { fileURL = url }

    /// The name of the store's file inside the package.
    open class var persistentStoreName: String { "persistentStore" }

    /// The models of the program's resources, merged. Override it to use another.
    open var managedObjectModel: NSManagedObjectModel { mergedModel }

    /// A main-queue context. Saving it passes its changes to its parent; saving the document writes them.
    open var managedObjectContext: NSManagedObjectContext { stack.context }

    /// The context's undo manager, which the document makes at first.
    open var undoManager: UndoManager! {
        get { stack.context.undoManager }
        set { follow(newValue, in: stack.context) }
    }

    /// The package's name without its extension.
    open var localizedName: String { fileURL.deletingPathExtension().lastPathComponent }

    /// The package's extension, since Linux has no registry of types.
    open var fileType: String? { fileURL.pathExtension.isEmpty ? nil : fileURL.pathExtension }

    /// The type that a save passes to `contents(forType:)`.
    open var savingFileType: String? { fileType }

    /// The type itself, since a type is an extension here.
    open func fileNameExtension(forType typeName: String?, saveOperation: SaveOperation) -> String { typeName ?? "" }

    /// Whether a change was reported, or any object has one that is not in the store yet.
    open var hasUnsavedChanges: Bool { changeCount != 0 || stack.hasChanges }

    /// Reports a change to additional content. Changes to objects, and the undo manager's steps, count by themselves.
    open func updateChangeCount(_ change: ChangeKind) {
        switch change {
        case .cleared: changeCount = 0
        case .undone: changeCount -= 1
        // A new change after undoing past the last save leaves no way back to it.
        case .done where changeCount < 0: changeCount = .max / 2
        case .done, .redone: changeCount += 1
        }
        scheduleAutosave()
    }

    // MARK: Operations

    /// Opens an existing document. It succeeds at once if the document is open.
    open func open(completionHandler: ((Bool) -> Void)? = nil) {
        enqueue(completionHandler) { if self.documentState.contains(.closed) { try self.read() } }
    }

    /// Creates the document, saves it, or moves it on to a saved copy at another URL.
    open func save(to url: URL, for saveOperation: SaveOperation, completionHandler: ((Bool) -> Void)? = nil) {
        enqueue(completionHandler) { try await self.write(to: url, for: saveOperation) }
    }

    /// Saves if there are unsaved changes. It also runs by itself, 15 seconds after a change.
    open func autosave(completionHandler: ((Bool) -> Void)? = nil) {
        enqueue(completionHandler) { try await self.writeChanges() }
    }

    /// Drops all unsaved changes and reads the document again. Another URL's contents replace the document's own.
    open func revert(toContentsOf url: URL, completionHandler: ((Bool) -> Void)? = nil) {
        enqueue(completionHandler) { try self.read(replacingWith: url) }
    }

    /// Saves and closes. If the save fails, the document stays open with its changes.
    open func close(completionHandler: ((Bool) -> Void)? = nil) {
        enqueue(completionHandler) { try await self.writeAndClose() }
    }

    /// Calls `open(completionHandler:)`, and says whether it succeeded.
    @discardableResult
    open func open() async -> Bool { await outcome(of: open(completionHandler:)) }

    /// Calls `close(completionHandler:)`, and says whether it succeeded.
    @discardableResult
    open func close() async -> Bool { await outcome(of: close(completionHandler:)) }

    /// Calls `autosave(completionHandler:)`, and says whether it succeeded.
    @discardableResult
    open func autosave() async -> Bool { await outcome(of: autosave(completionHandler:)) }

    /// Calls `save(to:for:completionHandler:)`, and says whether it succeeded.
    @discardableResult
    open func save(to url: URL, for saveOperation: SaveOperation) async -> Bool {
        await outcome { save(to: url, for: saveOperation, completionHandler: $0) }
    }

    /// Calls `revert(toContentsOf:completionHandler:)`, and says whether it succeeded.
    @discardableResult
    open func revert(toContentsOf url: URL) async -> Bool {
        await outcome { revert(toContentsOf: url, completionHandler: $0) }
    }

    /// Runs the block in the background, in its turn among the document's operations.
    open func performAsynchronousFileAccess(_ block: @escaping () -> Void) {
        enqueue(nil) { await ContextQueue(.task).run(block) { _ in } }
    }

    // MARK: Overriding

    /// SQLite by default. Only that type can be saved to another URL, or reverted to one.
    open func persistentStoreType(forFileType fileType: String) -> String { NSSQLiteStoreType }

    /// Adds the store to the coordinator.
    open func configurePersistentStoreCoordinator(
        for storeURL: URL, ofType fileType: String, modelConfiguration configuration: String?,
        storeOptions: [AnyHashable: Any]? = nil
    ) throws {
        try stack.coordinator.addPersistentStore(
            ofType: persistentStoreType(forFileType: fileType), configurationName: configuration, at: storeURL,
            options: storeOptions)
    }

    /// Starts each save: it validates the objects and collects the additional content.
    open func contents(forType typeName: String) throws -> Any {
        try stack.passChangesToWriter()
        return try additionalContent(for: package.additionalContentURL)
    }

    /// What `writeAdditionalContent` is to write. `NSNull`, the default, is nothing.
    open func additionalContent(for absoluteURL: URL) throws -> Any { NSNull() }

    /// Writes a file or a folder at the URL, which replaces the old content once the objects are saved.
    open func writeAdditionalContent(
        _ content: Any, to absoluteURL: URL, originalContentsURL absoluteOriginalContentsURL: URL?
    ) throws {
        guard content is NSNull else {
            throw ErrorCode.fileWriteUnknown.error(
                file: fileURL, "\(Self.self) has additional content, so it must override writeAdditionalContent.")
        }
    }

    /// Called on opening and reverting, if the package has additional content.
    open func readAdditionalContent(from absoluteURL: URL) throws {}

    /// Gets the cause of each failed operation, and writes it to standard error.
    open func handleError(_ error: any Error, userInteractionPermitted: Bool) {
        Log.error("The document \(localizedName) failed. \(error.localizedDescription)")
        finishedHandlingError(error, recovered: false)
    }

    /// Called by `handleError`.
    open func finishedHandlingError(_ error: any Error, recovered: Bool) {}

    /// Called when the objects are about to be replaced, so that the app can stop using them.
    open func disableEditing() {}

    /// Called when they have been.
    open func enableEditing() {}

    // MARK: State

    final func changeState(_ change: (inout State) -> Void) { change(&documentState) }

    final func move(to url: URL) { fileURL = url }

    private func follow(_ manager: UndoManager?, in context: NSManagedObjectContext) {
        context.undoManager = manager
        undoSteps = manager.map { UndoStepObserver($0) { [weak self] in self?.updateChangeCount($0) } }
    }
}

/// Reports the steps of an undo manager that is used on the main queue.
private final class UndoStepObserver {
    private let observers: [any NSObjectProtocol]

    init(_ manager: UndoManager, report: @escaping @MainActor (UIManagedDocument.ChangeKind) -> Void) {
        let kinds: [Notification.Name: UIManagedDocument.ChangeKind] = [
            .NSUndoManagerDidCloseUndoGroup: .done, .NSUndoManagerDidUndoChange: .undone,
            .NSUndoManagerDidRedoChange: .redone,
        ]
        observers = kinds.map { name, kind in
            NotificationCenter.default.addObserver(forName: name, object: manager, queue: nil) { notification in
                guard let manager = notification.object as? UndoManager,
                    kind != .done || (manager.groupingLevel == 0 && !manager.isUndoing && !manager.isRedoing)
                else { return }
                MainActor.assumeIsolated { report(kind) }
            }
        }
    }

    deinit {
        for observer in observers { NotificationCenter.default.removeObserver(observer) }
    }
}
