import CoreDataTerminal
import Foundation
import OpenCoreDataFoundation

/// A screen with few enough rows to hold them all. A row may lead to another screen.
class ListScreen: TableViewController, TableViewDataSource {
    struct Item {
        var text: String
        var detail: String = ""
        var next: (@MainActor () throws -> TableViewController)?
    }

    var sections: [(title: String?, items: [Item])] = [] { didSet { tableView.dataSource = self } }

    override var keyCommands: [KeyCommand] {
        guard let next = tableView.indexPathForSelectedRow.flatMap({ item(at: $0).next }) else { return [] }
        return [KeyCommand(.enter, "Open") { try self.navigationController?.pushViewController(next()) }]
    }

    func numberOfSections(in tableView: TableView) -> Int { sections.count }

    func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int { sections[section].items.count }

    func tableView(_ tableView: TableView, titleForHeaderInSection section: Int) -> String? { sections[section].title }

    func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell {
        let item = item(at: indexPath)
        return TableViewCell(
            text: item.text, detail: item.detail, accessory: item.next == nil ? .none : .disclosureIndicator)
    }

    private func item(at indexPath: IndexPath) -> Item { sections[indexPath.section].items[indexPath.row] }
}
