import OpenCoreDataCommandLine

/// A value in full, wrapped to the terminal's width.
final class TextScreen: ListScreen {
    private let text: String
    private var width: Int?

    init(title: String, text: String) {
        self.text = text
        super.init(title: title)
    }

    override func viewWillLayout(textWidth: Int) {
        guard textWidth != width else { return }
        width = textWidth
        sections = [(nil, text.wrapped(to: textWidth).map { Item(text: $0) })]
    }
}
