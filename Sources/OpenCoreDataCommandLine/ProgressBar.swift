import Foundation

/// Shows how far long work has come: as one line that is redrawn on a terminal, and elsewhere as a line for each label.
///
/// It changes no mode of the terminal, so even a program that is killed leaves nothing to restore.
package final class ProgressBar {
    private let messages: Output
    private let isDrawn: Bool
    private var shown: (label: String, percent: Int)?

    package init(on messages: Output) {
        self.messages = messages
        isDrawn = messages.isTerminal && ProcessInfo.processInfo.environment["TERM"] != "dumb"
    }

    /// Cheap when there is nothing new to show.
    ///
    /// - Parameter fraction: The part that is done, from 0 to 1.
    package func show(_ fraction: Double, label: String) {
        let percent = fraction > 0 ? Int(min(fraction, 1) * 100) : 0
        guard label != shown?.label || isDrawn && percent != shown?.percent else { return }
        shown = (label, percent)
        guard isDrawn else { return messages.note(label) }
        // The line must not wrap, not even when the terminal adds "^C".
        draw(Self.line(percent: percent, label: label, width: (messages.columns ?? 80) - 3))
    }

    /// Takes the bar off the screen. Call it before anything else is written.
    package func clear() {
        if isDrawn, shown.take() != nil { draw("") }
    }

    package static func line(percent: Int, label: String, width: Int) -> String {
        let cells = max(0, min(30, width / 3))
        let bar = String(repeating: "#", count: cells * percent / 100).padded(to: cells)
        return "[\(bar)] \(String(percent).padded(to: 3, onLeft: true))% \(label)".fitted(to: width)
    }

    private func draw(_ line: String) {
        // Work goes on even if nobody can watch it.
        try? messages.write("\r\(line)\u{1B}[K")
        try? messages.flush()
    }
}
