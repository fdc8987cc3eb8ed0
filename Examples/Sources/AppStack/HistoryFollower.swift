import CoreData
import CoreDataTerminal

/// Merges what other processes save into a main-queue context.
@MainActor
final class HistoryFollower {
    /// The options that the store needs.
    static let storeOptions: [String] = [
        NSPersistentHistoryTrackingKey, NSPersistentStoreRemoteChangeNotificationPostOptionKey,
    ]

    private let context: NSManagedObjectContext
    /// Tells this copy's transactions from those of the others.
    private let author: String = UUID().uuidString
    private var token: NSPersistentHistoryToken?
    private var observer: (any NSObjectProtocol)?

    init(context: NSManagedObjectContext) throws {
        self.context = context
        context.transactionAuthor = author
        // Only running copies read history, and they do so at once.
        try context.execute(NSPersistentHistoryChangeRequest.deleteHistory(before: Date.now - 30 * 24 * 60 * 60))

        let coordinator = context.persistentStoreCoordinator
        observer = NotificationCenter.default.addObserver(
            forName: .NSPersistentStoreRemoteChange, object: coordinator, queue: nil
        ) { [weak self] _ in
            Task { @MainActor [weak self] in self?.catchUp() }
        }
        token = coordinator?.currentPersistentHistoryToken(fromStores: nil)
    }

    isolated deinit { observer.map(NotificationCenter.default.removeObserver) }

    private func catchUp() {
        do {
            let result = try context.execute(NSPersistentHistoryChangeRequest.fetchHistory(after: token))
            for transaction in (result as? NSPersistentHistoryResult)?.result as? [NSPersistentHistoryTransaction] ?? []
            {
                if transaction.author != author {
                    context.mergeChanges(fromContextDidSave: transaction.objectIDNotification())
                }
                token = transaction.token
            }
        } catch {
            Application.shared.navigationController?.show(
                message: "Restart the app to see what other copies have changed. \(error.localizedDescription)")
        }
    }
}
