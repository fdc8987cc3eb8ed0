import CoreDataTerminal
import OpenCoreDataStorage

/// The transactions, newest first. One opens to its changes, and a change to its object as it is now.
final class HistoryScreen: ListScreen {
    init(_ history: History, store: any Store) {
        super.init(title: "History")
        tableView.placeholder = "No transactions."
        let items = history.transactions.reversed().map { transaction in
            Item(text: "\(transaction.number)  \(transaction.time)  \(transaction.writer)") {
                try Self.screen(for: transaction, in: history, store: store)
            }
        }
        sections = [(nil, items)]
    }

    private static func screen(for transaction: HistoryTransaction, in history: History, store: any Store) throws
        -> ListScreen
    {
        let items = try history.load([transaction]).flatMap(\.changes).map { change in
            let (object, details) = (history.schema.identifier(of: change.key), history.details(of: change))
            return Item(text: "\(change.kind)  \(object)  \(details)") {
                change.kind == .delete
                    ? TextScreen(title: object, text: details.isEmpty ? "No values were preserved." : details)
                    : try ObjectScreen(store: store, key: change.key)
            }
        }
        let screen = ListScreen(title: "Transaction \(transaction.number)")
        screen.tableView.placeholder = "No changes."
        screen.sections = [(nil, items)]
        return screen
    }
}
