import AppStack
import CoreData
import CoreDataTerminal

@main @MainActor
enum DoneApp {
    static func main() {
        Usage("Done", summary: "Keeps a list of to-dos. Copies that run together show each other's changes.").parse()
        Application.shared.launch(with: try CoreDataStack(name: "Done", bundle: .module, followsOtherCopies: true)) {
            ToDosViewController(stack: $0)
        }
    }
}
