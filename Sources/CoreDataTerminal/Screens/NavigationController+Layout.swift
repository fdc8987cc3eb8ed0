import OpenCoreDataCommandLine

extension NavigationController {
    /// From the top: the title bar, the table, the status line and the key commands.
    ///
    /// A terminal that is too short for all of them keeps the title and a row, and loses lines from the bottom.
    func layout(width: Int, height: Int) -> Frame {
        let screen = topViewController
        screen.viewWillLayout(textWidth: TableViewCell.textWidth(in: width))
        var footer = messageLines(width: width, limit: max(1, height / 3))
        var cursor: (line: Int, column: Int)?
        if let question {
            footer.append([Span(question.text.fitted(to: width), .bold)])
        } else if let (line, column) = screen.activePrompt?.layout(width: width) {
            cursor = (footer.count, column)
            footer.append(line)
        } else if footer.isEmpty {
            footer.append([Span(screen.status.fitted(to: width))])
        }
        footer = Array((footer + commandLines(width: width)).prefix(max(0, height - 2)))

        let title =
            screen.keepsEndOfTitle ? " " + screen.title.fittedKeepingEnd(to: width - 1) : " " + screen.title
        var frame = Frame(lines: [[Span(title.fitted(to: width).padded(to: width), .reversed)]])
        frame.lines += screen.tableView.layout(width: width, height: max(0, height - 1 - footer.count))
        if let cursor, cursor.line < footer.count { frame.cursor = (frame.lines.count + cursor.line, cursor.column) }
        frame.lines += footer
        return frame
    }

    private func messageLines(width: Int, limit: Int) -> [Line] {
        guard var lines = message?.wrapped(to: width) else { return [] }
        if lines.count > limit { lines[(limit - 1)...] = [lines[(limit - 1)...].joined(separator: " ")] }
        return lines.map { [Span($0.fitted(to: width), .bold)] }
    }

    private func commandLines(width: Int) -> [Line] {
        var lines: [Line] = []
        var free = 0
        for command in keyCommands {
            let name = command.key.name.fitted(to: width)
            let title = (" " + command.title).fitted(to: width - name.displayWidth)
            let spans = [Span(name, .bold), Span(title)]
            let needed = name.displayWidth + title.displayWidth
            if needed + 2 <= free {
                lines[lines.count - 1] += [Span("  ")] + spans
                free -= needed + 2
            } else {
                lines.append(spans)
                free = width - needed
            }
        }
        return lines
    }
}
