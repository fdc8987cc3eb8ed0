import CoreData
import CoreDataTerminal

extension Application {
    /// Runs an app on a stack. It shows failed saves, and saves on quitting and on SIGTERM.
    ///
    /// If the stack or the first screen cannot be made, it prints why and exits.
    public func launch(
        with makeStack: @autoclosure () throws -> CoreDataStack,
        firstScreen: (CoreDataStack) throws -> TableViewController
    ) -> Never {
        do {
            let stack = try makeStack()
            willTerminate = { try stack.mainContext.save() }
            let failures = MainObserver(CoreDataStack.saveFailedNotification, from: stack) { notification in
                guard let error = notification.userInfo?[NSUnderlyingErrorKey] as? any Error else { return }
                self.navigationController?.show(message: "Not saved yet. \(error.localizedDescription)")
            }
            defer { withExtendedLifetime(failures) {} }
            run(try firstScreen(stack))
        } catch {
            fail(with: error)
        }
    }
}
