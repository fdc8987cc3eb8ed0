import Foundation

/// What adapted source calls before it casts a value to `Set`.
///
/// Foundation casts every subclass of `NSSet` to an empty `Set`, and `mutableSetValue(forKey:)` returns such a subclass.
/// An app that changed that empty set and wrote it back would unlink every member.
public enum _RelationshipSets {
    /// The value with a plain copy in place of each relationship's set, also inside optionals, arrays and dictionaries.
    public static func plain<Value>(_ value: Value) -> Value {
        let boxed: Any = value
        if let set = boxed as? RelationshipSet { return NSMutableSet(array: set.allObjects) as? Value ?? value }
        return (boxed as? any SetContainer).flatMap { $0.withPlainSets as? Value } ?? value
    }

    /// For a cast to a generic parameter. Unless that is a `Set`, the cast may be after the relationship's own set.
    public static func plain<Value, Target>(for target: Target.Type, _ value: Value) -> Value {
        (target as? any SetContainer.Type)?.leadsToSet == true ? plain(value) : value
    }

    /// For `as Set`, which only Apple's platforms allow on an `NSSet`. Any other operand is left to the compiler.
    public static func bridged<Value>(_ value: Value) -> Value { value }

    /// The members of a set, for `as Set`.
    @_disfavoredOverload
    public static func bridged(_ set: NSSet) -> Set<NSObject> {
        Set(set.allObjects.compactMap { $0 as AnyObject as? NSObject })
    }
}

/// A type that is a `Set`, or may have a set inside.
private protocol SetContainer {
    static var leadsToSet: Bool { get }
    var withPlainSets: Self { get }
}

extension Set: SetContainer {
    fileprivate static var leadsToSet: Bool { true }
    fileprivate var withPlainSets: Self { self }
}

extension Optional: SetContainer {
    fileprivate static var leadsToSet: Bool { (Wrapped.self as? any SetContainer.Type)?.leadsToSet == true }
    fileprivate var withPlainSets: Self { map(_RelationshipSets.plain) }
}

extension Array: SetContainer {
    fileprivate static var leadsToSet: Bool { Element?.leadsToSet }
    fileprivate var withPlainSets: Self { map(_RelationshipSets.plain) }
}

extension Dictionary: SetContainer {
    fileprivate static var leadsToSet: Bool { Value?.leadsToSet }
    fileprivate var withPlainSets: Self { mapValues(_RelationshipSets.plain) }
}
