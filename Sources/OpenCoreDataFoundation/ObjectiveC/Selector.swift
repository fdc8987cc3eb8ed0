/// The name of an Objective-C method, such as `localizedStandardCompare:`.
///
/// It reaches the `@objc` methods of adapted source.
public struct Selector: Hashable, Sendable, ExpressibleByStringLiteral, CustomStringConvertible {
    /// The name, with a colon for each argument.
    public let description: String

    /// Creates a selector. Whether a method has the name is found out only when it is called.
    public init(_ name: String) { description = name }
    /// Creates a selector from its name in quotes.
    public init(stringLiteral value: String) { description = value }
}

/// Returns the selector with a name.
public func NSSelectorFromString(_ aSelectorName: String) -> Selector { Selector(aSelectorName) }

/// Returns the name of a selector.
public func NSStringFromSelector(_ aSelector: Selector) -> String { aSelector.description }
