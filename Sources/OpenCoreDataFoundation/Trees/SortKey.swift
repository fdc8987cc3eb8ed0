/// A keyed sort descriptor as an immutable value.
package struct SortKey: Hashable, Sendable {
    package var keyPath: String
    package var isAscending: Bool
    package var collation: TextCollation

    package init(keyPath: String, isAscending: Bool = true, collation: TextCollation = .binary) {
        self.keyPath = keyPath
        self.isAscending = isAscending
        self.collation = collation
    }
}
