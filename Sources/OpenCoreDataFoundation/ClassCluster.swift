/// Lets a convenience initializer return an existing instance, or one of a subclass, as Objective-C's can.
///
/// Swift allows assigning to `self` only in an initializer that a protocol extension provides.
package protocol ClassCluster {}

extension ClassCluster {
    package init(becoming instance: Self) { self = instance }
}
