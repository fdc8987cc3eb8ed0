/// Lets a convenience initializer return an existing instance, or one of a subclass, as Objective-C's can.
///
/// Swift allows assigning to `self` only in an initializer that a protocol extension provides.
protocol ClassCluster {}

extension ClassCluster {
    init(becoming instance: Self) { self = instance }
}
