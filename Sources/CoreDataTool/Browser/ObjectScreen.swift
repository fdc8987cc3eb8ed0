import CoreDataTerminal
import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One object's attributes, which open to show a long value whole, and its relationships, which can be followed.
final class ObjectScreen: ListScreen {
    private let store: any Store
    private let row: Row

    init(store: any Store, key: ObjectKey) throws {
        guard let row = try store.rows(for: [key]).first else {
            throw ErrorCode.general.error("\(store.schema.identifier(of: key)) is not in the store.")
        }
        self.store = store
        self.row = row
        super.init(title: store.schema.identifier(of: row.key))
        tableView.placeholder = "No stored properties."
        // The elements of a composite get a line each.
        let properties = store.schema.entities[row.key.entity].properties.filter { $0.isStored && !$0.isComposite }
        let width = properties.map(\.name.displayWidth).max() ?? 0
        let groups = [
            ("Attributes", properties.filter { !$0.isRelationship }),
            ("Relationships", properties.filter(\.isRelationship)),
        ]
        sections = groups.filter { !$1.isEmpty }.map { ($0, $1.map { item(for: $0, nameWidth: width) }) }
    }

    private func item(for property: Property, nameWidth: Int) -> Item {
        var item: Item
        do {
            item = try property.kind == .toMany ? members(of: property) : value(of: property)
        } catch {
            item = Item(text: "(unreadable)") { throw error }
        }
        item.text = property.name.padded(to: nameWidth + 2) + item.text
        return item
    }

    private func value(of property: Property) -> Item {
        let field = FieldReader(store: store, decodes: true).field(of: property, in: row)
        if case .object(let key) = row[property.slot] {
            return Item(text: field.summary) { [store] in try ObjectScreen(store: store, key: key) }
        }
        guard field != .null else { return Item(text: field.summary) }
        return Item(text: field.summary) { [title] in
            let text =
                switch field {
                case .contents(let json): json.indented
                case .unreadable(let message): message
                default: field.summary
                }
            return TextScreen(title: "\(title).\(property.name)", text: text)
        }
    }

    /// Counts in the store, since there may be very many.
    private func members(of relationship: Property) throws -> Item {
        let owner = Query(entity: store.schema.entities[row.key.entity], condition: Path().leads(to: row.key))
        let members = Members(steps: [Members.Step(owner: Path(), relationship: relationship, scope: 1)])
        let counts = try store.values(
            matching: owner, projection: Projection(columns: [.aggregate(.count, members, nil)]))
        guard case .integer(let count) = counts.first?.first, count > 0 else { return Item(text: "0 objects") }
        return Item(text: Int(count).counting("object")) { [store, title, key = row.key] in
            let list = try ObjectList(store: store, source: .members(relationship, owner: key))
            return ObjectsScreen(title: "\(title).\(relationship.name)", list: list)
        }
    }
}
