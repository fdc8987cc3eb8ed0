import Foundation
internal import OpenCoreDataCCurses
import OpenCoreDataCommandLine

/// Why a program cannot take over the terminal.
struct TerminalError: LocalizedError {
    let errorDescription: String?

    init(_ description: String) { errorDescription = description }
}

/// The terminal's screen, through ncurses.
@MainActor
final class Curses {
    private static let bracketedPaste: (on: String, off: String) = ("\u{1B}[?2004h", "\u{1B}[?2004l")

    /// Whether the terminal is known to mark its pastes. Every terminal is asked to, since its type may not tell.
    let bracketsPastes: Bool
    /// The signal for each byte that the user's settings give one, such as Control-C. They are read like other keys,
    /// since the kernel would also act on them inside a paste.
    let signalKeys: [Int32: Int32]

    private let window: CursesWindow
    /// A duplicate of standard output, which itself is held back while the screen is in use.
    private let descriptor: Int32

    /// Checks the terminal and leaves it as it is, until `enter()`.
    init() throws(TerminalError) {
        guard isatty(STDIN_FILENO) == 1, isatty(STDOUT_FILENO) == 1 else {
            throw TerminalError("This needs a terminal, and its input or output is not one.")
        }
        Self.chooseLocale()
        let environment = ProcessInfo.processInfo.environment
        let type = environment["TERM"] ?? ""
        let problem = type.isEmpty ? "TERM is not set" : "The terminal type \"\(type)\" cannot show a full screen"
        descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
        TerminalRescue.rememberModes(of: descriptor)
        let isKnown = !type.isEmpty && newterm(type, fdopen(descriptor, "w"), fdopen(STDIN_FILENO, "r")) != nil
        guard isKnown, Self.capability("cup") != nil else {
            if isKnown { endwin() }
            throw TerminalError("\(problem). Set TERM to your terminal's type, such as xterm-256color.")
        }
        window = curses_window()
        cbreak()
        noecho()
        nonl()
        keypad(window, true)
        nodelay(window, true)
        set_escdelay(50)
        typeahead(-1)
        define_key("\u{1B}[200~", InputDecoder.pasteStart)
        bracketsPastes =
            Self.capability("BE") != nil || type.hasPrefix("xterm") || environment["TMUX", default: ""] != ""
        var modes = termios()
        tcgetattr(descriptor, &modes)
        // Otherwise Control-S would seem to hang the program.
        modes.c_iflag &= ~tcflag_t(IXON)
        signalKeys = Self.takeSignalKeys(from: &modes)
        tcsetattr(descriptor, TCSANOW, &modes)
        def_prog_mode()
        let farewell = ["sgr0", "cnorm", "rmkx"].compactMap(Self.capability) + [Self.capability("rmcup") ?? "\r\n"]
        TerminalRescue.install(resetSequence: Self.bracketedPaste.off + farewell.joined())
    }

    /// False while a shell has the program in the background.
    var isInForeground: Bool { [getpgrp(), -1].contains(tcgetpgrp(descriptor)) }

    var isHungUp: Bool {
        var request = pollfd(fd: descriptor, events: 0, revents: 0)
        return poll(&request, 1, 0) > 0
    }

    var size: (width: Int, height: Int) { (Int(getmaxx(window)), Int(getmaxy(window))) }

    /// Takes the screen, or takes it again at its present size. The next drawing repaints all of it.
    func enter() {
        TerminalRescue.arm()
        reset_prog_mode()
        send(Self.bracketedPaste.on)
        var size = winsize()
        if ioctl(descriptor, UInt(TIOCGWINSZ), &size) == 0, size.ws_row > 0, size.ws_col > 0 {
            resize_term(Int32(size.ws_row), Int32(size.ws_col))
        }
        clearok(window, true)
    }

    /// Gives the terminal back as it was, and writes what the program printed meanwhile.
    func leave() {
        send(Self.bracketedPaste.off)
        endwin()
        fflush(nil)
        TerminalRescue.disarm()
    }

    /// While the program is too busy to read keys, the kernel has to act on Control-\, the way out of a hang.
    func setBusy(_ isBusy: Bool) {
        var modes = termios()
        guard let key = signalKeys.first(where: { $0.value == SIGQUIT })?.key, tcgetattr(descriptor, &modes) == 0
        else { return }
        withUnsafeMutableBytes(of: &modes.c_cc) { $0[Int(VQUIT)] = isBusy ? cc_t(key) : 0 }
        tcsetattr(descriptor, TCSANOW, &modes)
    }

    /// The next byte or key code, or nil if none is waiting.
    func read() -> Int32? {
        let code = wgetch(window)
        return code == ERR ? nil : code
    }

    func draw(_ frame: Frame) {
        werase(window)
        for (number, line) in frame.lines.enumerated() {
            wmove(window, Int32(number), 0)
            for span in line {
                wattrset(window, Self.attributes(of: span.style))
                let scalars = Self.drawable(span.text).unicodeScalars.map { wchar_t($0.value) }
                waddnwstr(window, scalars, Int32(scalars.count))
            }
        }
        wmove(window, Int32(frame.cursor?.line ?? size.height - 1), Int32(frame.cursor?.column ?? 0))
        wrefresh(window)
        curs_set(frame.cursor == nil ? 0 : 1)
    }

    private func send(_ sequence: String) { write(descriptor, sequence, sequence.utf8.count) }

    /// Turns off the keys that send signals, and returns them. A key of 0 is one that is off.
    private static func takeSignalKeys(from modes: inout termios) -> [Int32: Int32] {
        withUnsafeMutableBytes(of: &modes.c_cc) { keys in
            var signals: [Int32: Int32] = [:]
            for (index, signal) in [(VINTR, SIGINT), (VSUSP, SIGTSTP), (VQUIT, SIGQUIT)] where keys[Int(index)] != 0 {
                signals[Int32(keys[Int(index)])] = signal
                keys[Int(index)] = 0
            }
            return signals
        }
    }

    /// The text in a form that fills the cells that layout gave it.
    ///
    /// Terminals disagree on the width of emoji sequences, and ncurses adds up their parts. Such a character is drawn as
    /// its first part, on which all agree, and one that the locale lacks as a question mark.
    private static func drawable(_ text: String) -> String {
        guard text.utf8.contains(where: { $0 >= 0x80 }) else { return text }
        return text.map { character in
            let widths = character.unicodeScalars.map { Int(wcwidth(wchar_t($0.value))) }
            let cells = character.displayWidth
            if !widths.contains(-1), widths.reduce(0, +) == cells { return String(character) }
            guard cells > 0 else { return "" }
            let first = (1...cells).contains(widths[0]) ? String(character.unicodeScalars.prefix(1)) : nil
            return (first ?? "?") + String(repeating: " ", count: cells - (first == nil ? 1 : widths[0]))
        }.joined()
    }

    private static func attributes(of style: Span.Style) -> Int32 {
        switch style {
        case .plain: 0
        case .bold: CURSES_BOLD
        case .dim: CURSES_DIM
        case .reversed: CURSES_REVERSE
        }
    }

    /// The C locale mostly means that none was set up, as in a container, and says nothing about the terminal.
    private static func chooseLocale() {
        let name = setlocale(LC_CTYPE, "").map { String(cString: $0) } ?? "C"
        if name == "C" || name == "POSIX" { setlocale(LC_CTYPE, "C.UTF-8") }
    }

    /// A control sequence of this terminal, without the delays that only ncurses can carry out.
    private static func capability(_ name: String) -> String? {
        // The address -1 stands for a name that the terminal's description does not know.
        guard let text = tigetstr(name), Int(bitPattern: text) != -1 else { return nil }
        return String(cString: text).replacing(#/\$<[^>]*>/#, with: "")
    }
}
