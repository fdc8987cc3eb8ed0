import CoreData
import CoreDataTerminal

/// The document of photographers and their photos. It saves itself a little after each change.
final class PhotoLibrary: UIManagedDocument {
    private var lastError: any Error = CocoaError(.fileReadUnknown)

    override func handleError(_ error: any Error, userInteractionPermitted: Bool) {
        lastError = error
        Application.shared.navigationController?.show(error)
        finishedHandlingError(error, recovered: false)
    }

    func openOrCreate() async throws {
        persistentStoreOptions = [
            NSMigratePersistentStoresAutomaticallyOption: true, NSInferMappingModelAutomaticallyOption: true,
        ]
        managedObjectContext.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
        managedObjectContext.automaticallyMergesChangesFromParent = true
        // The app has no undo, so steps would only keep every import in memory.
        undoManager = nil
        let exists = FileManager.default.fileExists(atPath: fileURL.path)
        guard exists ? await open() : await save(to: fileURL, for: .forCreating) else { throw lastError }
    }

    /// Saving a context only passes its changes on. This puts them on the disk.
    func saveNow() async throws {
        guard await autosave() else { throw lastError }
    }

    func saveAndClose() async throws {
        guard await close() else { throw lastError }
    }
}
