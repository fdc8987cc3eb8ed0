/// Lets a convenience initializer return an existing instance, or one of a subclass, as Objective-C's can.
///
/// Swift allows assigning to `self` only in an initializer that a protocol extension provides.
package protocol ClassCluster {}

extension ClassCluster {
    package init(becoming instance: Self) { self = instance }
}

extension ClassCluster where Self: AnyObject {
    /// For an initializer that is called on a metatype, as Objective-C's classes allow. Marking it `required` would
    /// break subclasses, so the plugin describes how to make those.
    ///
    /// - Parameters:
    ///   - wanted: The metatype itself. `Self` is only its declared class, as in `(Sub.self as Base.Type).init(…)`.
    ///   - own: Makes the framework's own class.
    package init(_ wanted: AnyClass, arguments: [Any?], own: () -> AnyObject) {
        let made = trappingErrors { try _ObjectiveC.members(of: wanted).initializer?(arguments) ?? own() }
        guard let instance = made as? Self, type(of: made) == wanted else {
            fatalError(
                "\(wanted) cannot be made through a metatype. Name the class, or give it a required initializer.")
        }
        self = instance
    }
}
