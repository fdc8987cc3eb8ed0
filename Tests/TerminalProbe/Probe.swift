import CoreDataTerminal
import Foundation

/// An app that ends in every way there is. On termination it writes its notes to the file that its argument names.
@main
final class Probe: TableViewController, TableViewDataSource {
    private var notes: [String] = []
    private var drawings: Int = 0

    static func main() async {
        let probe = Probe(title: "Probe")
        probe.tableView.dataSource = probe
        Application.shared.willTerminate = {
            await Task.yield()
            try probe.notes.joined(separator: ",").write(
                toFile: CommandLine.arguments[1], atomically: true, encoding: .utf8)
        }
        await Application.shared.run(probe)
    }

    override var keyCommands: [KeyCommand] {
        [
            KeyCommand("a", "Add") { self.prompt("Note") { self.add($0) } },
            KeyCommand("b", "Background") { Task.detached { await self.add("from afar") } },
            KeyCommand("p", "Print") { print("Printed meanwhile") },
            KeyCommand("c", "Crash") { fatalError("The probe gave up") },
            KeyCommand("o", "Overflow") { self.status = String(self.depth()) },
            KeyCommand("x", "Exit") { exit(3) },
            KeyCommand("f", "Fail") { Application.shared.fail(with: POSIXError(.ENOSPC)) },
            KeyCommand("d", "Drawings") { self.status = "\(self.drawings) drawings" },
            KeyCommand("h", "Hang") {
                try "Hung".write(toFile: CommandLine.arguments[1], atomically: true, encoding: .utf8)
                while true { sleep(1) }
            },
        ]
    }

    override func viewWillLayout(textWidth: Int) { drawings += 1 }

    func tableView(_ tableView: TableView, numberOfRowsInSection section: Int) -> Int { notes.count }

    func tableView(_ tableView: TableView, cellForRowAt indexPath: IndexPath) -> TableViewCell {
        TableViewCell(text: notes[indexPath[1]], detail: "|")
    }

    private func add(_ note: String) {
        notes.append(note)
        tableView.insertRows(at: [[0, notes.count - 1]])
    }

    private func depth() -> Int { status.isEmpty ? depth() + notes.count : 0 }
}
