import Foundation
import OpenCoreDataFoundation

/// Errors that could not be thrown when they happened, and that the next save throws instead.
extension ObjectGraph {
    /// Why the graph cannot save, if there is a reason.
    var saveError: (any Error)? { obstacle?.error }

    private var obstacle: (error: any Error, remedy: String)? {
        // Checking may fire a fault that fails too, so it works on a copy.
        let failures = readFailures
        return lastingError.map { ($0, "it is reset") } ?? failures.unresolved
    }

    /// Stops all saves until the context is reset.
    func failSaves(with error: any Error) {
        guard lastingError == nil else { return }
        lastingError = error
        Log.error("The context's saves will fail until it is reset. \(error.localizedDescription)")
    }

    /// Runs a read. If it fails, saves stop until the context is rolled back, or the object that it was for is refreshed.
    func recordingFailure(of object: NSManagedObject? = nil, _ read: () throws -> Void) {
        do {
            try read()
        } catch {
            readFailures.add(error, object: object)
        }
    }

    func checkCanSave() throws {
        guard let (error, remedy) = obstacle else { return }
        let cause = error as NSError
        throw DescribedError(
            domain: cause.domain, code: cause.code,
            userInfo: [
                NSLocalizedDescriptionKey:
                    "The context cannot save until \(remedy), because of an earlier error. \(cause.localizedDescription)",
                NSUnderlyingErrorKey: cause,
            ])
    }
}
