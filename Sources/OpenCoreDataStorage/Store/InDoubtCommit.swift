import Foundation

/// An in-doubt transaction: the connection was lost during the commit, and the server cannot be reached to ask whether
/// it succeeded. The save's error carries this in its `userInfo`, so that the context can ask again later.
package final class InDoubtCommit: Sendable, CustomStringConvertible {
    package static let userInfoKey: String = "OpenCoreDataInDoubtCommit"

    /// Asks the server again. It throws while the server is still unreachable.
    package let wasCommitted: @Sendable () throws -> Bool

    package init(wasCommitted: @escaping @Sendable () throws -> Bool) { self.wasCommitted = wasCommitted }

    package static func carried(by error: any Error) -> InDoubtCommit? {
        (error as NSError).userInfo[userInfoKey] as? InDoubtCommit
    }

    package var description: String { "unresolved" }
}
