extension Set {
    /// Builds a set without comparing its members, which for an `NSObject` costs a dynamic cast each time.
    ///
    /// - Parameter members: No two may be equal.
    @inline(__always)
    init(distinct members: [Element]) {
        guard members.count > 1 else {
            self.init(members)
            return
        }
        var builder = _SetBuilder<Element>(count: members.count)
        // Retained beforehand, because an atomic operation in the loop would wait for each write to reach the table.
        withUnsafeTemporaryAllocation(of: Element.self, capacity: members.count) { retained in
            for index in 0..<retained.initialize(fromContentsOf: members) {
                builder.add(member: retained.moveElement(from: index))
            }
        }
        self = builder.take()
    }
}
