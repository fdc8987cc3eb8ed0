import OpenCoreDataCommandLine

/// One line of text that is being edited.
struct TextField {
    /// The text on each side of the cursor. Strings find their own characters, so a typed accent joins its letter.
    private var before: String
    private var after: String = ""

    init(_ text: String) { before = text }

    var text: String { before + after }

    mutating func insert(_ text: String) { before += text }

    mutating func handle(_ key: Key) {
        switch key {
        case .character(let character): before.append(character)
        case .backspace: _ = before.popLast()
        case .delete, .control("d"): after = String(after.dropFirst())
        case .left: if let character = before.popLast() { after = String(character) + after }
        case .right: if !after.isEmpty { before.append(after.removeFirst()) }
        case .home, .control("a"): (before, after) = ("", text)
        case .end, .control("e"): (before, after) = (text, "")
        case .control("k"): after = ""
        case .control("w"):
            while before.last == " " { before.removeLast() }
            while let last = before.last, last != " " { before.removeLast() }
        default: break
        }
    }

    /// The part of the text around the cursor that fits, and the cursor's column in it.
    func layout(width: Int) -> (text: String, cursor: Int) {
        // The cursor needs a cell, and what follows it is worth seeing too.
        let tail = String(after.unicodeScalars.prefix(width * 16)).escapedForTerminal
        let reserved = max(1, min(tail.displayWidth, width / 3))
        let head = before.escapedTail(cells: width - reserved)
        return (head + tail.prefix(cells: width - head.displayWidth), head.displayWidth)
    }
}
