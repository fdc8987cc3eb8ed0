import AppStack
import CoreData
import CoreDataTerminal

@main @MainActor
enum StaffApp {
    static func main() {
        Application.shared.launch(with: try CoreDataStack(name: "Staff", bundle: .module)) {
            StaffViewController(stack: $0)
        }
    }
}
