import Foundation

extension NSArray {
    /// Returns the members that pass a predicate.
    public func filtered(using predicate: NSPredicate) -> [Any] { members(passing: predicate) }

    /// Returns the members in the order of the descriptors. Members that tie keep their order.
    public func sortedArray(using sortDescriptors: [NSSortDescriptor]) -> [Any] { members(sortedBy: sortDescriptors) }
}

extension NSMutableArray {
    /// Removes the members that fail a predicate.
    public func filter(using predicate: NSPredicate) { setArray(members(passing: predicate)) }

    /// Puts the members in the order of the descriptors.
    public func sort(using sortDescriptors: [NSSortDescriptor]) { setArray(members(sortedBy: sortDescriptors)) }
}

extension NSSet {
    /// Returns the members that pass a predicate.
    public func filtered(using predicate: NSPredicate) -> Set<AnyHashable> {
        Set(members(passing: predicate).compactMap { $0 as? AnyHashable })
    }

    /// Returns the members in the order of the descriptors.
    public func sortedArray(using sortDescriptors: [NSSortDescriptor]) -> [Any] { members(sortedBy: sortDescriptors) }
}

extension NSMutableSet {
    /// Removes the members that fail a predicate.
    public func filter(using predicate: NSPredicate) {
        for member in members(passing: .make(.not(predicate.tree))) { remove(member) }
    }
}

extension NSOrderedSet {
    /// Returns the members that pass a predicate.
    public func filtered(using predicate: NSPredicate) -> NSOrderedSet {
        NSOrderedSet(array: members(passing: predicate))
    }

    /// Returns the members in the order of the descriptors. Members that tie keep their order.
    public func sortedArray(using sortDescriptors: [NSSortDescriptor]) -> [Any] { members(sortedBy: sortDescriptors) }
}

extension NSMutableOrderedSet {
    /// Removes the members that fail a predicate.
    public func filter(using predicate: NSPredicate) {
        for member in members(passing: .make(.not(predicate.tree))) { remove(member) }
    }

    /// Puts the members in the order of the descriptors.
    public func sort(using sortDescriptors: [NSSortDescriptor]) {
        let sorted = members(sortedBy: sortDescriptors)
        removeAllObjects()
        addObjects(from: sorted)
    }
}

extension Sequence<Any> {
    fileprivate func members(passing predicate: NSPredicate) -> [Any] {
        trappingErrors { try filter(predicate.tree.evaluator()) }
    }

    fileprivate func members(sortedBy descriptors: [NSSortDescriptor]) -> [Any] {
        trappingErrors { try descriptors.sorting(Array(self)) }
    }
}
