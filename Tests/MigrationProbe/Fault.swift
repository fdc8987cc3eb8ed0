import Foundation

/// What `Tests/WriteFaults/faults.c` can do to a write, in a process that has it preloaded.
package enum Fault: String, Sendable {
    case kill = "KILL_AT"
    case fullDisk = "FULL_AT"
    case inputOutput = "FAIL_AT"

    private typealias Setter = @convention(c) (UnsafePointer<CChar>, Int) -> Bool

    /// Runs work with the fault at one of its writes, counted from 1. Nil if it ends before that write.
    func striking(at point: Int, _ work: () throws -> Void) throws -> Result<Void, any Error>? {
        guard let symbol = dlsym(nil, "set_fault") else { fatalError("faults.c is not preloaded.") }
        let setFault = unsafeBitCast(symbol, to: Setter.self)
        _ = setFault(rawValue, point)
        let result = Result(catching: work)
        if setFault(rawValue, 0) { return result }
        try result.get()
        return nil
    }
}
