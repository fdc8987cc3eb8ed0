/// A run of text in one style. The text is already escaped for the terminal.
struct Span: Equatable {
    enum Style {
        case plain, bold, dim, reversed
    }

    let text: String
    let style: Style

    init(_ text: String, _ style: Style = .plain) {
        self.text = text
        self.style = style
    }
}

typealias Line = [Span]

/// Everything that is on the screen. Layout makes it without a terminal, and `Curses` shows it.
struct Frame {
    var lines: [Line] = []
    /// Nil hides the cursor.
    var cursor: (line: Int, column: Int)?
}
