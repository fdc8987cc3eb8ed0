import Foundation

/// Carries keys from the terminal to the screens, and frames back, on the main queue.
@MainActor
final class EventLoop {
    /// Keys that arrive while this is false are dropped.
    var acceptsKeys: Bool = true

    private let curses: Curses
    private let screens: NavigationController
    private let didHangUp: () -> Void
    /// Nil while the terminal is not ours.
    private var input: (any DispatchSourceRead)?
    private var decoder: KeyDecoder = KeyDecoder()
    private var keys: ArraySlice<Key> = []
    private var hasTurnScheduled: Bool = false

    init(screens: NavigationController, didHangUp: @escaping () -> Void) throws(TerminalError) {
        curses = try Curses()
        self.screens = screens
        self.didHangUp = didHangUp
        screens.setNeedsDisplay = { [unowned self] in scheduleTurn() }
    }

    /// Takes the terminal, or takes it again after it was resized or used by others.
    func resume() {
        guard curses.isInForeground else {
            // No signal tells a running program that it has been brought to the foreground.
            DispatchQueue.main.asyncAfter(deadline: .now() + 0.1) { self.resume() }
            return
        }
        curses.enter()
        input = input ?? DispatchSource.readingOnMainQueue(from: STDIN_FILENO) { self.readKeys() }
        scheduleTurn()
    }

    /// Gives the terminal back.
    func pause() {
        guard let source = input else { return }
        source.cancel()
        input = nil
        curses.leave()
    }

    private func readKeys() {
        guard !curses.isHungUp else {
            pause()
            return didHangUp()
        }
        keys += decoder.keys(from: Array(AnyIterator(curses.read)))
        scheduleTurn()
    }

    private func scheduleTurn() {
        guard !hasTurnScheduled else { return }
        hasTurnScheduled = true
        DispatchQueue.main.async { self.takeTurn() }
    }

    /// One key at most, however fast they come. What it puts on the main queue, such as a context's processing of its
    /// changes and the end of an undo group, thus runs before the next drawing and the next key.
    private func takeTurn() {
        TerminalRescue.prepareThread()
        if input != nil { curses.draw(screens.layout(width: curses.size.width, height: curses.size.height)) }
        let key = keys.popFirst()
        if let key, acceptsKeys { screens.handle(key) }
        hasTurnScheduled = false
        if key != nil { scheduleTurn() }
    }
}
