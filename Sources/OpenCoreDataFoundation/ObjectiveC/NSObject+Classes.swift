import Foundation

// On the protocol, so that classes remain free to declare this method themselves.
extension NSObjectProtocol {
    /// The class itself. Foundation on Linux has this for instances only.
    @_disfavoredOverload
    public static func classForCoder() -> AnyClass { self }
}
