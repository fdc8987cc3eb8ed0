extension Set {
    /// Builds a set without comparing its members, which for an `NSObject` costs a dynamic cast each time.
    ///
    /// - Parameter members: No two may be equal.
    @inline(__always)
    init(distinct members: some Collection<Element>) {
        guard members.count > 1 else {
            self.init(members)
            return
        }
        var builder = _SetBuilder<Element>(count: members.count)
        for member in members { builder.add(member: member) }
        self = builder.take()
    }
}
