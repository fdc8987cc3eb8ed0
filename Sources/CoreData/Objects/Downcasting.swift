// A cast of a whole collection asks about each element and copies it, which costs more than making faults does.
// Collections of objects are laid out alike whatever their class, and all managed objects hash alike.

extension [NSManagedObject] {
    /// The same storage, or nil unless `T` is a class of managed objects and every element is one.
    func sharingStorage<T>(as type: T.Type) -> [T]? { areAll(type) ? unsafeBitCast(self, to: [T].self) : nil }

    /// Nil unless every element is a `Member`. The elements must be distinct.
    func distinctSet<Member: NSManagedObject>(of type: Member.Type) -> Set<Member>? {
        areAll(type) ? unsafeBitCast(Set(distinct: self), to: Set<Member>.self) : nil
    }

    private func areAll<T>(_ wanted: T.Type) -> Bool {
        if wanted == NSManagedObject.self { return true }
        guard wanted is NSManagedObject.Type else { return false }
        var checked: ObjectIdentifier?
        for index in indices where ObjectIdentifier(type(of: self[index])) != checked {
            guard self[index] is T else { return false }
            checked = ObjectIdentifier(type(of: self[index]))
        }
        return true
    }
}
