import Foundation

/// Lets an array literal stand for an `NSSet`, as on Apple's platforms.
///
/// Only a protocol can give an open class of another module the initializer that the conformance needs.
public protocol _SetLiteral: ExpressibleByArrayLiteral where ArrayLiteralElement == Any {}

extension _SetLiteral {
    public init(arrayLiteral elements: Any...) {
        let set: NSSet = Self.self == NSSet.self ? NSSet(array: elements) : NSMutableSet(array: elements)
        guard let set = set as? Self else { fatalError("An array literal cannot make a \(Self.self).") }
        self = set
    }
}

extension NSSet: _SetLiteral, @retroactive ExpressibleByArrayLiteral {
    public typealias ArrayLiteralElement = Any
}
