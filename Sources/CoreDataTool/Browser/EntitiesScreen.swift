import CoreDataTerminal
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The store's entities, each under its parent, with the number of objects that opening it shows.
final class EntitiesScreen: ListScreen {
    private let store: any Store

    init(store: any Store, title: String) {
        self.store = store
        super.init(title: title)
        tableView.placeholder = "No entities."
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
