import Foundation

/// A stack of screens, of which the top one is shown and gets the keys.
@MainActor
public final class NavigationController {
    /// From the root to the top. It is never empty.
    public private(set) var viewControllers: [TableViewController]

    private(set) var message: String?
    /// A question of yes or no. It takes every key until it is answered.
    private(set) var question: (text: String, onYes: @MainActor () -> Void)?
    var setNeedsDisplay: () -> Void = {}
    var quit: (_ despiteFailure: Bool) -> Void = { _ in }
    /// Whether the message says why the app has not quit.
    private var hasRefusedToQuit: Bool = false

    init(rootViewController: TableViewController) {
        viewControllers = [rootViewController]
        rootViewController.navigationController = self
    }

    /// The screen that is shown and gets the keys.
    public var topViewController: TableViewController { viewControllers[viewControllers.count - 1] }

    /// Shows a screen on top of the others. It stops the program if the screen is in a stack already.
    public func pushViewController(_ viewController: TableViewController) {
        precondition(viewController.navigationController == nil, "A screen cannot be in the stack twice.")
        let covered = topViewController
        viewController.navigationController = self
        viewControllers.append(viewController)
        showTop(insteadOf: covered)
    }

    /// Goes back one screen. The root stays.
    public func popViewController() {
        guard viewControllers.count > 1 else { return }
        let popped = viewControllers.removeLast()
        popped.navigationController = nil
        showTop(insteadOf: popped)
    }

    /// Shows a message on the status line until the next key, whichever screen is on top.
    public func show(message: String) {
        self.message = message
        setNeedsDisplay()
    }

    /// Shows an error's description on the status line until the next key, whichever screen is on top.
    public func show(_ error: any Error) { show(message: error.localizedDescription) }

    func refuseToQuit(because error: any Error) {
        hasRefusedToQuit = true
        show(error)
    }

    func showTop(insteadOf former: TableViewController? = nil) {
        former?.activePrompt = nil
        question = nil
        // In this order, so that the calls still alternate for a screen that pops itself as it appears.
        former?.viewDidDisappear()
        showingErrors(of: topViewController.viewWillAppear)
        setNeedsDisplay()
    }

    /// The commands that apply now, one for each key.
    var keyCommands: [KeyCommand] {
        if let question {
            let yes = KeyCommand("y", "Yes") {
                self.question = nil
                question.onYes()
            }
            return [
                yes, KeyCommand("n", "No") { self.question = nil }, KeyCommand(.escape, "No") { self.question = nil },
            ]
        }
        let screen = topViewController
        if let prompt = screen.activePrompt { return prompt.keyCommands(in: screen) }
        var commands = screen.keyCommands
        if viewControllers.count > 1 {
            commands.append(KeyCommand(.escape, "Back") { self.leave([screen], by: self.popViewController) })
        }
        let insists = hasRefusedToQuit
        commands.append(
            KeyCommand("q", insists ? "Quit anyway" : "Quit") {
                self.leave(self.viewControllers) { self.quit(insists) }
            })
        var taken: Set<Key> = []
        return commands.filter { taken.insert($0.key).inserted }
    }

    func handle(_ key: Key) {
        let command = keyCommands.first { $0.key == key }
        (message, hasRefusedToQuit) = (nil, false)
        showingErrors {
            if let command {
                try command.action()
            } else if question != nil {
                return
            } else if let prompt = topViewController.activePrompt {
                try prompt.handle(key)
            } else {
                topViewController.tableView.handle(key)
            }
        }
    }

    func paste(_ text: String) {
        (message, hasRefusedToQuit) = (nil, false)
        guard question == nil, let prompt = topViewController.activePrompt else {
            return show(message: "The paste was ignored, since nothing here takes text.")
        }
        showingErrors { try prompt.paste(text) }
    }

    /// Control-C asks as Q does, unless a question is open already. So pressing it twice always ends the app.
    func interrupt(by end: @escaping @MainActor () -> Void) {
        if question == nil { leave(viewControllers, by: end) } else { end() }
    }

    private func leave(_ screens: [TableViewController], by action: @escaping @MainActor () -> Void) {
        guard let text = screens.compactMap(\.questionBeforeLeaving).last else { return action() }
        question = (text, action)
    }

    private func showingErrors(of body: () throws -> Void) {
        do { try body() } catch { show(error) }
    }
}
