import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation

/// A scrolling list of rows in sections. While it has rows, one of them is selected and in view.
///
/// The arrows, Page Up, Page Down, Home and End move the selection. No operation's cost depends on the number of rows.
@MainActor
public final class TableView {
    /// Setting it reloads the table.
    public weak var dataSource: (any TableViewDataSource)? { didSet { reloadData() } }
    /// What to show while the table is empty.
    public var placeholder: String = "" { didSet { didChange() } }
    /// Nil only when there are no rows. It follows its row through updates, and passes to the next when that is deleted.
    public private(set) var indexPathForSelectedRow: IndexPath?

    var didChange: () -> Void = {}
    private var shape: TableShape = TableShape()
    private var topLine: Int = 0
    private var pageHeight: Int = 1
    private var updates: TableUpdates = TableUpdates()
    private var updateDepth: Int = 0

    /// Makes a table with no data source, and so no rows.
    public init() {}

    /// As of the last reload or batch of updates.
    public var numberOfSections: Int { shape.rowCounts.count }

    /// As of the last reload or batch of updates. The section must exist.
    public func numberOfRows(inSection section: Int) -> Int { shape.rowCounts[section] }

    /// Reads the counts and headers again. The selection stays at its index path, or as near as it can.
    public func reloadData() {
        precondition(updateDepth == 0, "A table cannot be reloaded between beginUpdates() and endUpdates().")
        shape = currentShape()
        let old = indexPathForSelectedRow ?? IndexPath(row: 0, section: 0)
        let last = old.section < numberOfSections ? max(0, numberOfRows(inSection: old.section) - 1) : 0
        select(near: IndexPath(row: min(old.row, last), section: old.section))
    }

    /// Selects a row, which must exist, and scrolls to it.
    public func selectRow(at indexPath: IndexPath) {
        precondition(indexPath.isRow(in: shape.rowCounts), "There is no \(indexPath.rowDescription) to select.")
        select(near: indexPath)
    }

    // MARK: Updates

    /// Starts a batch of updates. Batches nest, and an update outside one is a batch of its own.
    ///
    /// Deletions, reloads and the sources of moves use the indexes from before the batch. Insertions and the
    /// destinations of moves use those from after it.
    public func beginUpdates() { updateDepth += 1 }

    /// Applies the batch. It stops the program if the batch does not lead to the counts that the data source now has.
    public func endUpdates() {
        precondition(updateDepth > 0, "endUpdates() was called without beginUpdates().")
        updateDepth -= 1
        guard updateDepth == 0 else { return }
        let (batch, old) = (updates, shape)
        (updates, shape) = (TableUpdates(), currentShape())
        if let inconsistency = batch.inconsistency(before: old.rowCounts, after: shape.rowCounts) {
            fatalError("Invalid table update. \(inconsistency)")
        }
        // Changes above the rows in view do not push them about.
        if topLine > 0, let top = old.row(nearLine: topLine) {
            topLine += shape.line(of: batch.place(of: top)) - old.line(of: top)
        }
        select(near: indexPathForSelectedRow.map(batch.destination) ?? IndexPath(row: 0, section: 0))
    }

    /// Adds rows, which are named as they are after the batch.
    public func insertRows(at indexPaths: [IndexPath]) { update { $0.insertedRows.formUnion(indexPaths) } }

    /// Removes rows, which are named as they were before the batch.
    public func deleteRows(at indexPaths: [IndexPath]) { update { $0.deletedRows.formUnion(indexPaths) } }

    /// Draws rows again, which are named as they were before the batch.
    public func reloadRows(at indexPaths: [IndexPath]) { update { $0.reloadedRows.formUnion(indexPaths) } }

    /// The row may leave a section that the batch deletes, and enter one that it inserts.
    public func moveRow(at indexPath: IndexPath, to newIndexPath: IndexPath) {
        update { $0.moves.append((indexPath, newIndexPath)) }
    }

    /// The sections' rows come with them.
    public func insertSections(_ sections: IndexSet) { update { $0.insertedSections.formUnion(sections) } }

    /// The sections' rows go with them.
    public func deleteSections(_ sections: IndexSet) { update { $0.deletedSections.formUnion(sections) } }

    private func update(_ change: (inout TableUpdates) -> Void) {
        beginUpdates()
        change(&updates)
        endUpdates()
    }

    private func currentShape() -> TableShape {
        guard let dataSource else { return TableShape() }
        let sections = 0..<dataSource.numberOfSections(in: self)
        return TableShape(
            rowCounts: sections.map { dataSource.tableView(self, numberOfRowsInSection: $0) },
            headers: sections.map { dataSource.tableView(self, titleForHeaderInSection: $0) })
    }

    private func select(near indexPath: IndexPath) {
        indexPathForSelectedRow = shape.row(nearLine: shape.line(of: indexPath))
        didChange()
    }

    // MARK: Keys and layout

    func handle(_ key: Key) {
        let distances: [Key: Int] = [
            .up: -1, .down: 1, .pageUp: -pageHeight, .pageDown: pageHeight, .home: -shape.lineCount,
            .end: shape.lineCount,
        ]
        guard let selection = indexPathForSelectedRow, let distance = distances[key] else { return }
        if key != .up, key != .down { topLine += distance }
        indexPathForSelectedRow = shape.row(nearLine: shape.line(of: selection) + distance, searchingDown: distance > 0)
    }

    /// Scrolls to the selection, and returns exactly `height` lines.
    func layout(width: Int, height: Int) -> [Line] {
        guard height > 0 else { return [] }
        // One line less than fits, so that no row is only ever under the header that stays at the top.
        pageHeight = max(1, height - 1)
        if let selection = indexPathForSelectedRow {
            let line = shape.line(of: selection)
            let margin = shape.headers[selection.section] == nil ? 0 : 1
            topLine = max(min(topLine, line - margin), line - height + 1)
        }
        topLine = max(0, min(topLine, shape.lineCount - height))
        var lines = (topLine..<min(topLine + height, shape.lineCount)).map { number -> Line in
            let indexPath = shape.indexPath(atLine: number)
            let isSelected = indexPath == indexPathForSelectedRow
            if let header = shape.headers[indexPath.section], indexPath.row < 0 || number == topLine && !isSelected {
                return [Span(header.fitted(to: width), .bold)]
            }
            return dataSource?.tableView(self, cellForRowAt: indexPath).layout(width: width, isSelected: isSelected)
                ?? []
        }
        if indexPathForSelectedRow == nil, lines.count < height {
            lines.append([Span(("  " + placeholder).fitted(to: width), .dim)])
        }
        return lines + Array(repeating: [], count: height - lines.count)
    }
}
