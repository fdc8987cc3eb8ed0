import Foundation
import OpenCoreDataCommandLine
import Testing

@testable import CoreDataTerminal

@MainActor @Suite struct TableLayoutTests {
    @Test func keysMoveTheSelectionAndKeepItInView() {
        let screen = Rows("abcdefgh")
        #expect(screen.tableView.shown(height: 3, after: .up) == ["> a", "  b", "  c"])
        #expect(screen.tableView.shown(height: 3, after: .down, .down, .down) == ["  b", "  c", "> d"])
        #expect(screen.tableView.shown(height: 3, after: .pageDown) == ["  d", "  e", "> f"])
        #expect(screen.tableView.shown(height: 3, after: .end, .down, .pageDown) == ["  f", "  g", "> h"])
        #expect(screen.tableView.shown(height: 3, after: .pageUp, .up) == ["  d", "> e", "  f"])
        #expect(screen.tableView.shown(height: 3, after: .home) == ["> a", "  b", "  c"])
    }

    @Test func headersAreSkippedAndStayAtTheTop() {
        let screen = Rows([
            .init(header: "One", rows: ["a"]), .init(header: "Empty", rows: []), .init(rows: []),
            .init(header: "Two", rows: ["b", "c", "d", "e"]),
        ])
        #expect(screen.tableView.shown(height: 5, after: .down) == ["One", "  a", "Empty", "Two", "> b"])
        #expect(screen.tableView.shown(height: 3, after: .end) == ["Two", "  d", "> e"])
        #expect(screen.tableView.shown(height: 3, after: .up, .up) == ["Two", "> c", "  d"])
        #expect(screen.tableView.shown(height: 1) == ["> c"])
        #expect(screen.tableView.shown(height: 3, after: .up, .up) == ["One", "> a", "Empty"])
    }

    @Test func anEmptyTableShowsItsPlaceholder() {
        let screen = Rows("")
        screen.tableView.placeholder = "Nothing"
        #expect(screen.tableView.shown(height: 2, after: .down, .end) == ["  Nothing", ""])
        #expect(screen.selection == nil)
    }

    @Test func onlyRowsInViewAreAskedFor() {
        let screen = Rows([.init(rows: (0..<100_000).map(String.init))])
        screen.sections[0].rows.removeFirst()
        screen.tableView.deleteRows(at: [[0, 0]])
        #expect(screen.tableView.shown(height: 2, after: .end) == ["  99998", "> 99999"])
        #expect(screen.cellsMade == 4)
    }

    @Test(arguments: [
        ("Milk", "2 l", "> Milk         2 l ✓"), ("A very long name", "2 l", "> A very lon…  2 l ✓"),
        ("Tea", "a very long detail", "> Tea  a very lon… ✓"), ("枕草子枕草子枕草子", "", "> 枕草子枕草子枕…  ✓"),
        ("e\u{301}👩‍👩‍👧", "x", "> e\u{301}👩‍👩‍👧            x ✓"), ("\u{1B}[2J", "\n", #"> \u001b[2J     \n ✓"#),
    ])
    func aCellSharesItsWidth(text: String, detail: String, expected: String) {
        let cell = TableViewCell(text: text, detail: detail, accessory: .checkmark)
        #expect(cell.layout(width: 20, isSelected: true).text == expected)
        for width in 0...30 { #expect(cell.layout(width: width, isSelected: false).text.displayWidth <= width) }
    }
}
