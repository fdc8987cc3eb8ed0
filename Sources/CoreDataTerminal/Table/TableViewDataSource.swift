import Foundation

/// Supplies a table's contents. Counts and headers are read on a reload or an update, and cells when they are drawn.
@MainActor
public protocol TableViewDataSource: AnyObject {
    /// The default is one.
    func numberOfSections(in tableView: TableView) -> Int
    /// The number of rows in a section, without its header.
    func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int
    /// Called only for rows that are in view.
    func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell
    /// The default is nil, for no header.
    func tableView(_ tableView: TableView, titleForHeaderInSection section: Int) -> String?
}

extension TableViewDataSource {
    /// One section.
    public func numberOfSections(in tableView: TableView) -> Int { 1 }

    /// No header.
    public func tableView(_ tableView: TableView, titleForHeaderInSection section: Int) -> String? { nil }
}
