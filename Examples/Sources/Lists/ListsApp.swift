import AppStack
import CoreData
import CoreDataTerminal

@main @MainActor
enum ListsApp {
    static func main() {
        let usage = Usage(
            "Lists", summary: "Keeps lists within lists. Copies that run together show each other's changes.",
            options: [.init("--sample", value: "COUNT", help: "Adds a list of that many items first.")])
        let count = usage.parse()["--sample"].map { text in
            guard let count = Int(text), count >= 0 else { usage.refuse("COUNT is a whole number, such as 1000.") }
            return count
        }
        Application.shared.launch(with: try CoreDataStack(name: "Lists", bundle: .module, followsOtherCopies: true)) {
            stack in
            let outline = try Outline(stack: stack)
            Application.shared.willTerminate = {
                try stack.mainContext.save()
                try outline.trash.empty()
            }
            if let count { try outline.root.addSample(count: count, in: stack.newBackgroundContext()) }
            return ListViewController(list: outline.root, outline: outline)
        }
    }
}
