import Foundation
import Synchronization

/// Puts the terminal back when the program crashes or calls `exit`, and keeps what it printed readable.
///
/// Text that is written to a full screen garbles it, and vanishes with it. A fatal error's message would too. So
/// standard output and error go to a nameless file meanwhile, which is copied out once the terminal is back.
///
/// The rescue runs in a signal handler, where it must neither allocate nor lock. The unsafe variables are written on the
/// main actor before it is armed, and only read afterwards.
enum TerminalRescue {
    private static let fatalSignals: [Int32] = [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGQUIT, SIGPIPE]
    private static let bufferSize: Int = 4096
    private static let isArmed: Atomic<Bool> = Atomic(false)
    @MainActor private static var spareStack: stack_t = stack_t(ss_sp: malloc(1 << 16), ss_flags: 0, ss_size: 1 << 16)

    nonisolated(unsafe) private static var terminal: Int32 = -1
    /// On the heap, since Swift 6.3 gives a global `termios` no room for its padding, and C then writes past its end.
    nonisolated(unsafe) private static var modes: UnsafeMutablePointer<termios>?
    nonisolated(unsafe) private static var resetSequence: UnsafeMutablePointer<CChar>?
    nonisolated(unsafe) private static var heldOutput: Int32 = -1
    nonisolated(unsafe) private static var holdsErrors: Bool = false
    nonisolated(unsafe) private static var buffer: UnsafeMutableRawPointer?
    /// By signal number.
    nonisolated(unsafe) private static var formerActions: UnsafeMutablePointer<sigaction>?

    @MainActor static func rememberModes(of descriptor: Int32) {
        terminal = descriptor
        var current = termios()
        guard tcgetattr(descriptor, &current) == 0 else { return }
        modes = modes ?? .allocate(capacity: 1)
        modes?.initialize(to: current)
    }

    @MainActor static func install(resetSequence sequence: String) {
        resetSequence = strdup(sequence)
        buffer = malloc(bufferSize)
        holdsErrors = isatty(STDERR_FILENO) == 1
        // Without a temporary folder, output is not held.
        heldOutput = tmpfile().map(fileno) ?? -1
        atexit { TerminalRescue.rescue() }

        var action = sigaction()
        action.sa_flags = SA_SIGINFO | SA_ONSTACK
        action.__sigaction_handler.sa_sigaction = { number, info, _ in
            TerminalRescue.crash(by: number, wasSent: (info?.pointee.si_code ?? 0) <= 0)
        }
        let former = UnsafeMutablePointer<sigaction>.allocate(capacity: Int(NSIG))
        formerActions = former
        for number in fatalSignals {
            sigaction(number, nil, former + Int(number))
            let handler = former[Int(number)].__sigaction_handler.sa_handler
            let isIgnored = unsafeBitCast(handler, to: Int.self) == unsafeBitCast(SIG_IGN, to: Int.self)
            if !isIgnored { sigaction(number, &action, nil) }
        }
    }

    /// Gives this thread a stack on which the rescue can run after an overflow. The main queue may change threads.
    @MainActor static func prepareThread() {
        var current = stack_t()
        guard sigaltstack(nil, &current) == 0, current.ss_flags & Int32(SS_DISABLE) != 0 else { return }
        sigaltstack(&spareStack, nil)
    }

    @MainActor static func arm() {
        guard !isArmed.exchange(true, ordering: .sequentiallyConsistent) else { return }
        fflush(nil)
        redirectOutput(to: heldOutput)
    }

    /// For when ncurses has put the terminal back itself.
    @MainActor static func disarm() {
        if isArmed.exchange(false, ordering: .sequentiallyConsistent) { releaseOutput() }
    }

    /// Hands the signal on to whoever had it before, such as Swift's backtracer.
    private static func crash(by number: Int32, wasSent: Bool) {
        rescue()
        sigaction(number, formerActions?.advanced(by: Int(number)), nil)
        // A faulting instruction runs again on return, which keeps the details of the fault.
        if wasSent || number == SIGQUIT || number == SIGTRAP { raise(number) }
    }

    private static func rescue() {
        guard isArmed.exchange(false, ordering: .sequentiallyConsistent), let resetSequence else { return }
        write(terminal, resetSequence, strlen(resetSequence))
        if let modes { tcsetattr(terminal, TCSANOW, modes) }
        releaseOutput()
    }

    private static func releaseOutput() {
        redirectOutput(to: terminal)
        lseek(heldOutput, 0, SEEK_SET)
        while case let count = read(heldOutput, buffer, bufferSize), count > 0 { write(terminal, buffer, count) }
        ftruncate(heldOutput, 0)
        lseek(heldOutput, 0, SEEK_SET)
    }

    private static func redirectOutput(to descriptor: Int32) {
        dup2(descriptor, STDOUT_FILENO)
        if holdsErrors { dup2(descriptor, STDERR_FILENO) }
    }
}
