import Foundation

/// Delivers signals on the main queue.
///
/// Dispatch's signal sources block their signal in the threads that it reaches, and cannot give it back. A program that
/// has tidied up must then stop or end by that very signal, so that its shell knows what happened.
@MainActor
enum SignalPipe {
    /// Written before any handler is installed, and only read afterwards.
    nonisolated(unsafe) private static var writingEnd: Int32 = -1
    private static var source: (any DispatchSourceRead)?

    static func watch(_ signals: [Int32], handler: @escaping @MainActor (Int32) -> Void) throws(TerminalError) {
        var ends: [Int32] = [-1, -1]
        guard pipe(&ends) == 0 else { throw TerminalError("No pipe can be made: \(String(cString: strerror(errno))).") }
        for end in ends {
            _ = fcntl(end, F_SETFL, O_NONBLOCK)
            _ = fcntl(end, F_SETFD, FD_CLOEXEC)
        }
        writingEnd = ends[1]
        source = DispatchSource.readingOnMainQueue(from: ends[0]) { [readingEnd = ends[0]] in
            var number: Int32 = 0
            while read(readingEnd, &number, MemoryLayout<Int32>.size) > 0 { handler(number) }
        }
        for number in signals { forward(number) }
    }

    /// Does what the signal would have done if it were not watched. It returns if the program is then continued.
    static func performDefaultAction(of number: Int32) {
        signal(number, SIG_DFL)
        // The main queue may be on a thread that blocks signals.
        var (only, former) = (sigset_t(), sigset_t())
        sigemptyset(&only)
        sigaddset(&only, number)
        pthread_sigmask(SIG_UNBLOCK, &only, &former)
        raise(number)
        pthread_sigmask(SIG_SETMASK, &former, nil)
        forward(number)
    }

    nonisolated private static func forward(_ number: Int32) {
        signal(number) { number in
            var number = number
            let interrupted = errno
            write(SignalPipe.writingEnd, &number, MemoryLayout<Int32>.size)
            errno = interrupted
        }
    }
}

extension DispatchSource {
    /// An active source.
    @MainActor static func readingOnMainQueue(from descriptor: Int32, handler: @escaping @MainActor () -> Void)
        -> any DispatchSourceRead
    {
        let source = makeReadSource(fileDescriptor: descriptor, queue: .main)
        source.setEventHandler { MainActor.assumeIsolated(handler) }
        source.activate()
        return source
    }
}
