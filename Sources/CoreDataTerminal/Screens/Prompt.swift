import OpenCoreDataCommandLine

/// A question on the status line. It takes every key until it is answered or cancelled.
@MainActor
final class Prompt {
    private let label: String
    private let firstText: String
    private let onChange: (@MainActor (String) throws -> Void)?
    private let completion: @MainActor (String) throws -> Void
    private var field: TextField

    init(
        label: String, text: String, onChange: (@MainActor (String) throws -> Void)?,
        completion: @escaping @MainActor (String) throws -> Void
    ) {
        self.label = label
        self.onChange = onChange
        self.completion = completion
        firstText = text
        field = TextField(text)
    }

    func keyCommands(in screen: TableViewController) -> [KeyCommand] {
        [
            KeyCommand(.enter, "OK") {
                // First, because the completion may ask the next question.
                screen.activePrompt = nil
                do {
                    try self.completion(self.field.text)
                } catch {
                    screen.activePrompt = self
                    throw error
                }
            },
            KeyCommand(.escape, "Cancel") {
                screen.activePrompt = nil
                try self.edit { $0 = TextField(self.firstText) }
            },
            KeyCommand(.control("u"), "Clear") { try self.edit { $0 = TextField("") } },
        ]
    }

    func handle(_ key: Key) throws { try edit { $0.handle(key) } }

    func paste(_ text: String) throws { try edit { $0.insert(text) } }

    func layout(width: Int) -> (line: Line, cursor: Int) {
        let label = "\(label): ".fitted(to: width * 2 / 3)
        let (text, cursor) = field.layout(width: width - label.displayWidth)
        return ([Span(label, .bold), Span(text)], label.displayWidth + cursor)
    }

    private func edit(_ change: (inout TextField) -> Void) throws {
        let old = field.text
        change(&field)
        if field.text != old { try onChange?(field.text) }
    }
}
