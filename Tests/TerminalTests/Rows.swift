import Foundation
import OpenCoreDataFoundation

@testable import CoreDataTerminal

/// A screen of named rows, which counts the cells that it is asked for.
final class Rows: TableViewController, TableViewDataSource {
    struct Section {
        var header: String?
        var rows: [String]
    }

    var sections: [Section]
    var commands: [KeyCommand] = []
    var question: String?
    private(set) var cellsMade: Int = 0
    private(set) var events: [String] = []

    init(_ sections: [Section], title: String = "Rows") {
        self.sections = sections
        super.init(title: title)
        tableView.dataSource = self
    }

    /// A row for each letter, in one section without a header.
    convenience init(_ letters: String) { self.init([Section(rows: letters.map(String.init))]) }

    var selection: String? { tableView.indexPathForSelectedRow.map { sections[$0.section].rows[$0.row] } }

    override var keyCommands: [KeyCommand] { commands }

    override var questionBeforeLeaving: String? { question }

    override func viewWillAppear() { events.append("appear") }

    override func viewDidDisappear() { events.append("disappear") }

    func numberOfSections(in tableView: TableView) -> Int { sections.count }

    func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int { sections[section].rows.count }

    func tableView(_ tableView: TableView, titleForHeaderInSection section: Int) -> String? { sections[section].header }

    func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell {
        cellsMade += 1
        return TableViewCell(text: sections[indexPath.section].rows[indexPath.row])
    }
}

extension Line {
    /// Without the spaces at the end.
    var text: String { map(\.text).joined().replacing(#/\s+$/#, with: "") }
}

extension TableView {
    /// What the table shows after some keys.
    func shown(height: Int, after keys: Key...) -> [String] {
        for key in keys {
            _ = layout(width: 40, height: height)
            handle(key)
        }
        return layout(width: 40, height: height).map(\.text)
    }
}
