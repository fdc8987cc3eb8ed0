import CoreDataTerminal
import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A list of objects, with a column for each attribute and to-one.
final class ObjectsScreen: TableViewController, TableViewDataSource {
    private var list: ObjectList
    /// Sub-entities that use the same name share its column.
    private let properties: [Property]
    /// How many columns after the ID are scrolled out of view.
    private var hiddenColumns: Int = 0 { didSet { measuredPage = nil } }
    private var table: Table = Table([])
    /// The page around which the columns were measured.
    private var measuredPage: Int?

    init(title: String, list: ObjectList) {
        self.list = list
        var names: Set<String> = []
        properties = list.entity.subtree.flatMap { list.store.schema.entities[$0].topLevelProperties }
            .filter { $0.isStored && $0.kind != .toMany && names.insert($0.name).inserted }
        super.init(title: title)
        tableView.placeholder = "No objects."
        tableView.dataSource = self
    }

    override var keyCommands: [KeyCommand] {
        var commands: [KeyCommand] = []
        if let index = tableView.indexPathForSelectedRow?.row {
            commands.append(KeyCommand(.enter, "Inspect") { try self.inspect(self.list.keys[index]) })
        }
        return commands + [
            KeyCommand("f", "Filter") {
                self.prompt("Predicate", text: self.list.filter) { try self.load(filter: $0) }
            },
            KeyCommand("s", "Sort") {
                self.prompt("Sort by KEY[:desc], …", text: self.list.sort) { try self.load(sort: $0) }
            },
            KeyCommand("r", "Reload") { try self.load() },
            KeyCommand(.left, "Left") { self.hiddenColumns = max(0, self.hiddenColumns - 1) },
            KeyCommand(.right, "Right") { if self.shownProperties.count > 1 { self.hiddenColumns += 1 } },
        ]
    }

    override func viewWillLayout(textWidth: Int) {
        let index = tableView.indexPathForSelectedRow?.row
        status = [
            index.map { "\($0 + 1) of \(list.keys.count)" } ?? "0 objects",
            list.filter.isEmpty ? nil : "where \(list.filter)", list.sort.isEmpty ? nil : "by \(list.sort)",
        ].compactMap(\.self).joined(separator: " ")
        let page = (index ?? 0) / ObjectList.pageSize
        if page != measuredPage { measureColumns(around: page) }
    }

    func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int { list.keys.count }

    func tableView(_ tableView: TableView, titleForHeaderInSection section: Int) -> String? {
        "  " + table.line([ObjectReader.identifierKey] + shownProperties.map(\.name)).dropLast()
    }

    func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell {
        let identifier = list.store.schema.identifier(of: list.keys[indexPath.row])
        do {
            let line = try list.row(at: indexPath.row).map { table.line(cells(of: $0)).dropLast() }
            return TableViewCell(text: line.map(String.init) ?? "\(identifier)  (deleted)")
        } catch {
            return TableViewCell(text: "\(identifier)  (\(error.localizedDescription))")
        }
    }

    private var shownProperties: ArraySlice<Property> { properties.dropFirst(hiddenColumns) }

    private func inspect(_ key: ObjectKey) throws {
        try navigationController?.pushViewController(ObjectScreen(store: list.store, key: key))
    }

    /// A failure leaves the list as it was. A new filter or sort starts from the top.
    private func load(filter: String? = nil, sort: String? = nil) throws {
        list = try ObjectList(
            store: list.store, source: list.source, filter: filter ?? list.filter, sort: sort ?? list.sort)
        measuredPage = nil
        tableView.reloadData()
        if filter != nil || sort != nil, !list.keys.isEmpty { tableView.selectRow(at: IndexPath(row: 0, section: 0)) }
    }

    private func measureColumns(around page: Int) {
        table = Table(
            [Table.Column(title: ObjectReader.identifierKey)]
                + shownProperties.map { Table.Column(title: $0.name, for: [$0.type]) })
        let nearby = (page - 1) * ObjectList.pageSize..<(page + 2) * ObjectList.pageSize
        for index in nearby.clamped(to: list.keys.indices) {
            // A row that cannot be read says so when it is drawn.
            if let cells = try? list.row(at: index).map(cells) { table.measure(cells) }
        }
        measuredPage = page
        tableView.reloadData()
    }

    private func cells(of row: Row) -> [String] {
        let entity = list.store.schema.entities[row.key.entity]
        // Scrolling past large files should not read them.
        let fields = FieldReader(store: list.store, decodes: true, readsFiles: false)
        let values = shownProperties.map { column in
            guard let property = entity.property(named: column.name), property.isStored, property.kind != .toMany
            else { return "" }
            return fields.field(of: property, in: row).summary
        }
        return [list.store.schema.identifier(of: row.key)] + values
    }
}
