import Foundation

/// A commit whose answer was lost, while the server could not be asked what became of it. It travels in an error.
package final class CommitDoubt: Sendable, CustomStringConvertible {
    package static let userInfoKey: String = "OpenCoreDataCommitDoubt"

    /// Asks again, and throws while that is still not possible.
    package let wasCommitted: @Sendable () throws -> Bool

    package init(wasCommitted: @escaping @Sendable () throws -> Bool) { self.wasCommitted = wasCommitted }

    package static func carried(by error: any Error) -> CommitDoubt? {
        (error as NSError).userInfo[userInfoKey] as? CommitDoubt
    }

    package var description: String { "unresolved" }
}
