import Foundation

/// Lets an array literal stand for an `NSSet`, as on Apple's platforms.
///
/// Only a protocol can give an open class of another module the initializer that the conformance needs.
public protocol _SetLiteral: ExpressibleByArrayLiteral where ArrayLiteralElement == Any {}

extension _SetLiteral {
    /// Creates a set of the literal's elements. Traps for a subclass other than `NSMutableSet`.
    public init(arrayLiteral elements: Any...) {
        // For a subclass's literal too, the compiler passes `NSSet` as `Self`. A mutable set serves both.
        guard let set = NSMutableSet(array: elements) as? Self else {
            fatalError("An array literal cannot make a \(Self.self).")
        }
        self = set
    }
}

extension NSSet: _SetLiteral, @retroactive ExpressibleByArrayLiteral {
    /// A literal may mix values of any types.
    public typealias ArrayLiteralElement = Any
}
