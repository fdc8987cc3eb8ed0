import AppStack
import CoreData
import CoreDataTerminal

@main @MainActor
enum ListsApp {
    static func main() {
        let options = [NSPersistentHistoryTrackingKey, NSPersistentStoreRemoteChangeNotificationPostOptionKey]
        Application.shared.launch(with: try CoreDataStack(name: "Lists", bundle: .module, options: options)) { stack in
            let count = try sampleCount(in: Array(CommandLine.arguments.dropFirst()))
            let outline = try Outline(stack: stack)
            Application.shared.willTerminate = {
                try stack.mainContext.save()
                try outline.trash.empty()
            }
            if let count { try outline.root.addSample(count: count, in: stack.newBackgroundContext()) }
            return ListViewController(list: outline.root, outline: outline)
        }
    }

    private static func sampleCount(in arguments: [String]) throws -> Int? {
        if arguments.isEmpty { return nil }
        guard arguments.count == 2, arguments[0] == "--sample", let count = Int(arguments[1]), count >= 0 else {
            throw AppError("Usage: Lists [--sample COUNT]")
        }
        return count
    }
}
