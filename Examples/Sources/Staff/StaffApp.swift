import AppStack
import CoreData
import CoreDataTerminal

@main @MainActor
enum StaffApp {
    static func main() {
        let usage = Usage(
            "Staff", summary: "Keeps employees in departments.",
            options: [.init("--try-migration", help: "Migrates and opens a sample store of version 1, not yours.")])
        let isTrial = usage.parse()["--try-migration"] != nil
        Application.shared.launch(with: try makeStack(isTrial: isTrial)) { stack in
            let screen = StaffViewController(stack: stack)
            if isTrial {
                screen.title = "Staff (trial)"
                // A message needs the app to be running.
                Task { screen.show(message: MigrationTrial.report(on: stack.migration)) }
            }
            return screen
        }
    }

    private static func makeStack(isTrial: Bool) throws -> CoreDataStack {
        let directory = isTrial ? try MigrationTrial.prepare() : NSPersistentContainer.defaultDirectoryURL()
        let stack = try CoreDataStack(name: "Staff", bundle: .module, directory: directory)
        stack.mainContext.mergePolicy = StaffMergePolicy()
        return stack
    }
}
