import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTerminal

@MainActor @Suite struct TableUpdateTests {
    @Test func aDeletedSelectionPassesToTheNextRowOrElseTheLast() {
        let screen = Rows([.init(header: "1", rows: ["a", "b", "c"]), .init(header: "2", rows: ["d", "e"])])
        screen.tableView.selectRow(at: [0, 1])
        screen.sections[0].rows = ["c"]
        screen.tableView.deleteRows(at: [[0, 1], [0, 0]])
        #expect(screen.selection == "c")
        screen.sections.removeFirst()
        screen.tableView.deleteSections([0])
        #expect(screen.selection == "d")
        screen.tableView.selectRow(at: [0, 1])
        screen.sections[0].rows = ["d"]
        screen.tableView.deleteRows(at: [[0, 1]])
        #expect(screen.selection == "d")
        screen.sections = []
        screen.tableView.deleteSections([0])
        #expect(screen.selection == nil)
    }

    @Test func changesAboveDoNotMoveTheRowsInView() {
        let screen = Rows("abcdef")
        let before = screen.tableView.shown(height: 3, after: .end, .up)
        screen.sections[0].rows.insert(contentsOf: ["x", "y"], at: 0)
        screen.tableView.insertRows(at: [[0, 0], [0, 1]])
        #expect(screen.tableView.shown(height: 3) == before)
    }

    @Test func reloadingKeepsTheSelectionNear() {
        let screen = Rows("abcd")
        screen.tableView.selectRow(at: [0, 3])
        screen.sections[0].rows = ["x", "y"]
        screen.tableView.reloadData()
        #expect(screen.selection == "y")
    }

    @Test func theSelectionFollowsItsRowThroughRandomBatches() throws {
        var random = SeededGenerator(seed: 1)
        let screen = Rows([])
        let table = screen.tableView
        func paths() -> [String: IndexPath] {
            Dictionary(
                uniqueKeysWithValues: screen.sections.enumerated().flatMap { section, contents in
                    contents.rows.enumerated().map { ($1, IndexPath(row: $0, section: section)) }
                })
        }
        func isChosen() -> Bool { Int.random(in: 0..<5, using: &random) == 0 }
        for round in 0..<2000 {
            let (before, oldHeaders) = (paths(), screen.sections.map(\.header))
            if let path = before.values.sorted().randomElement(using: &random) { table.selectRow(at: path) }
            let selection = screen.selection

            let taken = before.keys.sorted().filter { _ in isChosen() }
            screen.sections.removeAll { _ in isChosen() }
            for index in screen.sections.indices { screen.sections[index].rows.removeAll(where: taken.contains) }
            let position = Int.random(in: 0...screen.sections.count, using: &random)
            screen.sections.insert(.init(header: "\(round)", rows: []), at: position)
            for row in taken.filter({ _ in !isChosen() }) + (0..<4).map({ "\(round).\($0)" }) {
                let section = Int.random(in: screen.sections.indices, using: &random)
                let place = Int.random(in: 0...screen.sections[section].rows.count, using: &random)
                screen.sections[section].rows.insert(row, at: place)
            }

            let (after, headers) = (paths(), screen.sections.map(\.header))
            table.beginUpdates()
            table.insertRows(at: after.filter { before[$0.key] == nil }.map(\.value))
            table.insertSections([position])
            for row in taken { if let old = before[row], let new = after[row] { table.moveRow(at: old, to: new) } }
            table.deleteSections(IndexSet(oldHeaders.indices.filter { !headers.contains(oldHeaders[$0]) }))
            table.deleteRows(at: before.filter { after[$0.key] == nil }.map(\.value))
            table.endUpdates()
            try #require(screen.selection != nil)
            if let selection, after[selection] != nil { try #require(screen.selection == selection) }
        }
    }

    @Test func inconsistenciesAreNamed() {
        let cases: [(TableUpdates, after: [Int], String)] = [
            (.init(), [3], "Section 0 had 2 rows, lost 0 and gained 0, but the data source now has 3."),
            (.init(), [2, 0], "The table had 1 sections, lost 0 and gained 0, but the data source now has 2."),
            (.init(deletedSections: [1]), [], "There is no section 1 before the update."),
            (.init(insertedSections: [2]), [2, 0], "There is no section 2 after the update."),
            (.init(deletedRows: [[0, 2]]), [1], "There is no row 2 of section 0 before the update."),
            (.init(insertedRows: [[0, 3]]), [3], "There is no row 3 of section 0 after the update."),
            (.init(reloadedRows: [[1, 0]]), [2], "There is no row 0 of section 1 before the update."),
            (
                .init(deletedRows: [[0, 1]], moves: [([0, 1], [0, 0])]), [1],
                "A move and another change both name row 1 of section 0, as it is before the update."
            ),
        ]
        for (updates, after, message) in cases { #expect(updates.inconsistency(before: [2], after: after) == message) }
    }

    @Test func anInconsistentBatchStopsTheProgram() async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            await MainActor.run {
                let screen = Rows("ab")
                withExtendedLifetime(screen) { screen.tableView.deleteRows(at: [[0, 0]]) }
            }
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("Invalid table update. Section 0 had 2 rows, lost 1"))
    }
}
