import Foundation
import OpenCoreDataSQL

extension ServerOptions {
    /// The timeout within what the server and the clocks can count, which is some 24 days. NaN counts as 0.
    var boundedTimeout: TimeInterval { timeout > 0 ? min(timeout, TimeInterval(Int32.max / 1000)) : 0 }
}
