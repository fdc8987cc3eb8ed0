import Foundation

/// Carries keys and pastes from the terminal to the screens, and frames back, on the main queue.
@MainActor
final class EventLoop {
    /// Keys and pastes that arrive while this is false are dropped.
    var acceptsKeys: Bool = true { didSet { setBusy(!acceptsKeys) } }

    private let curses: Curses
    private let screens: NavigationController
    private let didHangUp: () -> Void
    /// Nil while the terminal is not ours.
    private var source: (any DispatchSourceRead)?
    private var decoder: InputDecoder
    private var inputs: ArraySlice<Input> = []
    /// Tells a timer whether anything has arrived since it was set.
    private var readCount: Int = 0
    private var hasTurnScheduled: Bool = false

    init(screens: NavigationController, didHangUp: @escaping () -> Void) throws(TerminalError) {
        curses = try Curses()
        decoder = InputDecoder(bracketsPastes: curses.bracketsPastes, signalKeys: curses.signalKeys)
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
        source = source ?? DispatchSource.readingOnMainQueue(from: STDIN_FILENO) { self.readInputs() }
        scheduleTurn()
    }

    /// Gives the terminal back.
    func pause() {
        guard let source else { return }
        source.cancel()
        self.source = nil
        curses.leave()
    }

    private func readInputs() {
        guard !curses.isHungUp else {
            pause()
            return didHangUp()
        }
        let codes = Array(AnyIterator(curses.read))
        inputs += decoder.inputs(from: codes)
        if !codes.isEmpty {
            readCount += 1
            if let timeout = decoder.pasteTimeout { endPaste(afterSilenceOf: timeout) }
        }
        if !inputs.isEmpty { scheduleTurn() }
    }

    private func endPaste(afterSilenceOf seconds: Double) {
        DispatchQueue.main.asyncAfter(deadline: .now() + seconds) { [self, readCount] in
            // If the main queue was busy, the rest of the paste may be waiting.
            if source != nil { readInputs() }
            guard readCount == self.readCount else { return }
            inputs += decoder.endPaste()
            scheduleTurn()
        }
    }

    private func scheduleTurn() {
        guard !hasTurnScheduled else { return }
        hasTurnScheduled = true
        DispatchQueue.main.async { self.takeTurn() }
    }

    /// One input at most, however fast they come. What it puts on the main queue, such as a context's processing of its
    /// changes and the end of an undo group, thus runs before the next drawing and the next input.
    private func takeTurn() {
        TerminalRescue.prepareThread()
        let input = inputs.popFirst()
        // Drawing waits for the last queued input. A table scrolls in its layout, so only a prompt can skip that too.
        if source != nil, input == nil || !screens.topViewController.isPrompting {
            let frame = screens.layout(width: curses.size.width, height: curses.size.height)
            if input == nil { curses.draw(frame) }
        }
        if let input { handle(input) }
        hasTurnScheduled = false
        if input != nil { scheduleTurn() }
    }

    private func handle(_ input: Input) {
        setBusy(true)
        defer { setBusy(!acceptsKeys) }
        switch input {
        case .key(let key): if acceptsKeys { screens.handle(key) }
        case .paste(let text): if acceptsKeys { screens.paste(text) }
        case .signal(SIGINT): screens.interrupt { self.send(signal: SIGINT) }
        case .signal(let number): send(signal: number)
        }
    }

    /// Signals the whole process group, as the kernel would. A `make` above the app then stops at once and the shell
    /// takes over, so the terminal has to be put back first.
    private func send(signal: Int32) {
        pause()
        kill(0, signal)
    }

    private func setBusy(_ isBusy: Bool) {
        if source != nil { curses.setBusy(isBusy) }
    }
}
