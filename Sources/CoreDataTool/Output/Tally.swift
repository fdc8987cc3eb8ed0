import OpenCoreDataCommandLine
import OpenCoreDataStorage

/// Counts work that is done, shows it as a bar on a terminal, and lets Ctrl-C in between its steps.
final class Tally: WorkCounter {
    private let bar: ProgressBar?
    private var label: String = ""
    private var done: Int = 0
    private var total: Int = 0

    /// - Parameter output: Where data goes meanwhile. No bar is drawn through data on the screen.
    init(on messages: Output, beside output: Output? = nil) {
        bar = messages.isTerminal && output?.isTerminal != true ? ProgressBar(on: messages) : nil
    }

    func start(_ label: String, total: Int) throws {
        (self.label, self.total, done) = (label, total, 0)
        try advance(by: 0)
    }

    func advance(by count: Int) throws {
        done += count
        try show(Double(done) / Double(max(total, 1)))
    }

    func show(_ fraction: Double) throws {
        try Interruption.check()
        bar?.show(fraction, label: label)
    }

    func clear() { bar?.clear() }
}
