import Foundation
import OpenCoreDataFoundation

/// A screen that lists choices, and leaves when one is made.
final class Picker: TableViewController, TableViewDataSource {
    private let count: Int
    private let label: @MainActor (Int) -> String
    private let completion: @MainActor (Int) throws -> Void

    init(
        title: String, count: Int, label: @escaping @MainActor (Int) -> String,
        completion: @escaping @MainActor (Int) throws -> Void
    ) {
        self.count = count
        self.label = label
        self.completion = completion
        super.init(title: title)
        tableView.placeholder = "There is nothing to choose from."
        tableView.dataSource = self
    }

    override var keyCommands: [KeyCommand] {
        guard let row = tableView.indexPathForSelectedRow?.row else { return [] }
        let choose = KeyCommand(.enter, "Choose") {
            self.navigationController?.popViewController()
            try self.completion(row)
        }
        return [choose]
    }

    func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int { count }

    func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell {
        TableViewCell(text: label(indexPath.row))
    }
}
