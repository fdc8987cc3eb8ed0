/// One screen of an app: a title, a table, a status line and key commands.
///
///     final class NotesViewController: TableViewController {
///         override var keyCommands: [KeyCommand] {
///             [KeyCommand("a", "Add") { self.prompt("Note") { try self.add($0) } }]
///         }
///     }
@MainActor
open class TableViewController {
    /// The table that fills the screen. It is empty until it has a data source.
    public let tableView: TableView = TableView()
    /// The stack that the screen is in.
    public internal(set) weak var navigationController: NavigationController?

    /// What the bar at the top of the screen says.
    public var title: String { didSet { navigationController?.setNeedsDisplay() } }
    /// Whether a title that is too long loses its start instead of its end, as suits a path.
    public var keepsEndOfTitle: Bool = false { didSet { navigationController?.setNeedsDisplay() } }
    /// What the status line says when there is no message or prompt, such as a count or the progress of an import.
    public var status: String = "" { didSet { navigationController?.setNeedsDisplay() } }

    /// It ends when the screen disappears.
    var activePrompt: Prompt? { didSet { navigationController?.setNeedsDisplay() } }

    /// Makes a screen with an empty table. Push it, or pass it to `Application.run(_:)`, to show it.
    public init(title: String) {
        self.title = title
        tableView.didChange = { [weak self] in self?.navigationController?.setNeedsDisplay() }
    }

    /// The commands that apply now. They are read again for every key and drawing, so their titles can change.
    ///
    /// Escape goes back, Q quits and the table has the keys that scroll, unless a command takes the key.
    open var keyCommands: [KeyCommand] { [] }

    /// Whether a prompt is waiting for its answer. Pushing or popping a screen would drop what was typed.
    public var isPrompting: Bool { activePrompt != nil }

    /// What to ask before Escape, Q or Control-C drops work that only this screen has, such as "Discard the draft?".
    ///
    /// The default is nil, for a screen that has nothing to lose. A signal from another process cannot wait for an answer.
    open var questionBeforeLeaving: String? { nil }

    /// Called before the screen comes on top, by a push or a pop. An error is shown on the status line.
    open func viewWillAppear() throws {}

    /// Called after the screen was covered or popped.
    open func viewDidDisappear() {}

    /// Called before each drawing, with the number of columns that a cell with only text can fill.
    open func viewWillLayout(textWidth: Int) {}

    /// Shows a message on the status line until the next key.
    public func show(message: String) { navigationController?.show(message: message) }

    /// Shows an error's description on the status line until the next key.
    public func show(_ error: any Error) { navigationController?.show(error) }

    /// Asks for a line of text on the status line.
    ///
    /// - Parameters:
    ///   - label: What to ask for, such as "Name".
    ///   - text: The text to start from.
    ///   - onChange: Called after each edit. Escape calls it with the first text again, which undoes a live search.
    ///   - completion: Called on Enter, and not on Escape. If it throws, the error is shown and the editing goes on.
    public func prompt(
        _ label: String, text: String = "", onChange: (@MainActor (String) throws -> Void)? = nil,
        completion: @escaping @MainActor (String) throws -> Void
    ) {
        activePrompt = Prompt(label: label, text: text, onChange: onChange, completion: completion)
    }

    /// Pushes a list to choose from. It asks only for the labels in view.
    ///
    /// - Parameters:
    ///   - title: The list's title.
    ///   - choices: What can be chosen.
    ///   - label: The text for a choice.
    ///   - completion: Called on Enter, once this screen is back on top, and not on Escape.
    public func pick<Choices: RandomAccessCollection>(
        _ title: String, from choices: Choices, label: @escaping @MainActor (Choices.Element) -> String,
        completion: @escaping @MainActor (Choices.Element) throws -> Void
    ) {
        func choice(_ row: Int) -> Choices.Element { choices[choices.index(choices.startIndex, offsetBy: row)] }
        let picker = Picker(
            title: title, count: choices.count, label: { label(choice($0)) }, completion: { try completion(choice($0)) }
        )
        navigationController?.pushViewController(picker)
    }
}
