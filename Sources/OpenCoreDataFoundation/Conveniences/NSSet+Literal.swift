import Foundation

/// Lets an array literal stand for an `NSSet`, as on Apple's platforms.
///
/// Only a protocol can give an open class of another module the initializer that the conformance needs.
public protocol _SetLiteral: ExpressibleByArrayLiteral where ArrayLiteralElement == Any {}

extension _SetLiteral {
    public init(arrayLiteral elements: Any...) {
        // For a subclass's literal too, the compiler passes `NSSet` as `Self`. A mutable set serves both.
        guard let set = NSMutableSet(array: elements) as? Self else {
            fatalError("An array literal cannot make a \(Self.self).")
        }
        self = set
    }
}

extension NSSet: _SetLiteral, @retroactive ExpressibleByArrayLiteral {
    public typealias ArrayLiteralElement = Any
}
