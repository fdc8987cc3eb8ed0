import AppStack
import CoreData
import CoreDataTerminal

@main @MainActor
enum DoneApp {
    static func main() {
        Application.shared.launch(with: try CoreDataStack(name: "Done", bundle: .module)) {
            ToDosViewController(stack: $0)
        }
    }
}
