import Foundation

extension NSMutableSet {
    /// What adapted source casts to `Set` in place of a relationship's own set, which Foundation would take for empty.
    public var _plain: NSSet { NSSet(array: allObjects) }
}
