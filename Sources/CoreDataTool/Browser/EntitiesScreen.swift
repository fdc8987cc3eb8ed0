import CoreDataTerminal
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The store's entities, each under its parent, with the number of objects that opening it shows.
final class EntitiesScreen: ListScreen {
    private let inspected: InspectedStore
    private let hasHistory: Bool

    private var store: any Store { inspected.store }

    init(_ inspected: InspectedStore, title: String) {
        self.inspected = inspected
        hasHistory = (try? (inspected.store as? any HistoryStore)?.lastTransactionNumber()) != nil
        super.init(title: title)
        tableView.placeholder = "No entities."
        if inspected.isInferred { status = "No model: names are inferred" }
    }

    override var keyCommands: [KeyCommand] {
        let history = KeyCommand("h", "History") {
            guard let history = try History(of: self.inspected, decodes: true) else { return }
            self.navigationController?.pushViewController(HistoryScreen(history, store: self.store))
        }
        return super.keyCommands + (hasHistory ? [history] : [])
    }

    override func viewWillAppear() throws {
        let entities = store.schema.entities
        let items = entities.map { [store] entity in
            let depth = sequence(first: entity) { $0.parent.map { entities[$0] } }.count { $0 !== entity }
            // One damaged table does not hide the others, and opening it tells the cause.
            let count = try? store.count(matching: Query(entity: entity))
            return Item(
                text: String(repeating: "  ", count: depth) + entity.name,
                detail: count.map(String.init) ?? "unreadable"
            ) { try ObjectsScreen(title: entity.name, list: ObjectList(store: store, source: .entity(entity))) }
        }
        sections = [(nil, items)]
    }
}
