import Foundation

// On the protocol, so that classes remain free to declare these themselves.
extension NSObjectProtocol {
    /// The class itself. Foundation on Linux has this for instances only.
    @_disfavoredOverload
    public static func classForCoder() -> AnyClass { self }

    /// The name of the class, as `NSStringFromClass` gives it.
    @_disfavoredOverload
    public static func description() -> String { _NSStringFromClass(self) }

    /// The name of the object's class, as on macOS.
    @_disfavoredOverload
    public var className: String { _NSStringFromClass(type(of: self)) }
}
