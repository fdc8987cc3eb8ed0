import Foundation
import OpenCoreDataCommandLine

/// A full-screen program in the terminal.
///
///     Application.shared.willTerminate = { try context.save() }
///     Application.shared.run(NotesViewController(title: "Notes"))
///
/// It waits for keys on the main queue, so main-queue contexts, merges and tasks run meanwhile. However the program
/// ends or is suspended, short of SIGKILL, the terminal is put back. What it prints meanwhile appears after that.
///
/// Pasted text goes into the open prompt as one line, and never runs commands.
@MainActor
public final class Application {
    /// The only application, since a process has one terminal.
    public static let shared: Application = Application()

    /// The place to save. It is called on quitting, and on SIGINT, SIGTERM and SIGHUP, and keys are ignored meanwhile.
    ///
    /// If it throws on quitting, the app stays and shows the error, and quitting again at once leaves even if it throws
    /// again. If it throws after a signal, the error is printed and the exit status is 1.
    public var willTerminate: (@MainActor () async throws -> Void)?
    /// The stack of screens, once the app runs.
    public private(set) var navigationController: NavigationController?

    private var loop: EventLoop?
    private var isTerminating: Bool = false
    private var endingSignal: Int32?

    private init() {}

    /// Shows the first screen, and runs until the program ends.
    ///
    /// Without a usable terminal, it says so and exits with status 1.
    @available(*, noasync, message: "Await it, so that the main queue keeps running.")
    public func run(_ rootViewController: TableViewController) -> Never {
        start(rootViewController)
        while true { RunLoop.main.run() }
    }

    /// The same, for a program whose `main` is asynchronous.
    public func run(_ rootViewController: TableViewController) async -> Never {
        start(rootViewController)
        while true { try? await Task.sleep(for: .seconds(86_400)) }
    }

    /// Quits, as the Q key does: calls `willTerminate`, and exits with status 0.
    public func terminate() { terminate(despiteFailure: false) }

    /// Prints an error, with the terminal put back, and exits with status 1. It does not call `willTerminate`.
    ///
    /// It may be called before `run`, as when the store cannot be opened.
    public func fail(with error: any Error) -> Never {
        loop?.pause()
        Output(.standardError).report(error.localizedDescription, from: ProcessInfo.processInfo.processName)
        exit(ExitStatus.failure.rawValue)
    }

    private func start(_ root: TableViewController) {
        precondition(navigationController == nil, "The application is already running.")
        let screens = NavigationController(rootViewController: root)
        navigationController = screens
        screens.quit = { self.terminate(despiteFailure: $0) }
        do {
            // Before ncurses starts, or it would handle these itself.
            try SignalPipe.watch([SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH]) { self.handle(signal: $0) }
            loop = try EventLoop(screens: screens) { self.handle(signal: SIGHUP) }
        } catch {
            fail(with: error)
        }
        loop?.resume()
        screens.showTop()
    }

    private func handle(signal: Int32) {
        switch signal {
        case SIGWINCH, SIGCONT: loop?.resume()
        case SIGTSTP:
            loop?.pause()
            SignalPipe.performDefaultAction(of: SIGTSTP)
            loop?.resume()
        default:
            endingSignal = endingSignal ?? signal
            terminate()
        }
    }

    private func terminate(despiteFailure: Bool) {
        guard !isTerminating else { return }
        isTerminating = true
        loop?.acceptsKeys = false
        Task {
            do {
                try await willTerminate?()
            } catch {
                guard endingSignal == nil, !despiteFailure, let navigationController else { fail(with: error) }
                navigationController.refuseToQuit(because: error)
                isTerminating = false
                loop?.acceptsKeys = true
                return
            }
            loop?.pause()
            if let endingSignal { SignalPipe.performDefaultAction(of: endingSignal) }
            exit(ExitStatus.success.rawValue)
        }
    }
}
