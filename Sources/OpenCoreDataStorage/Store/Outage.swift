import Foundation

/// A time during which a store's server cannot be reached. Unlike other failures, it passes by itself.
package enum Outage {
    /// Holds true in an error that one has caused.
    package static let userInfoKey: String = "OpenCoreDataIsOutage"

    package static func isCause(of error: any Error) -> Bool {
        (error as NSError).userInfo[userInfoKey] as? Bool == true
    }
}
