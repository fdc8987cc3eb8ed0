import OpenCoreDataSchema

/// One of several stores, as far as routing has to know it.
package struct GroupMember: Sendable {
    package let tag: Int
    /// The entities of its configuration, or nil for all.
    private let entities: Set<Int>?

    package init(tag: Int, entities: Set<Int>?) {
        self.tag = tag
        self.entities = entities
    }

    package func holds(_ entity: Int) -> Bool { entities?.contains(entity) ?? true }

    /// Whether the query can find anything in this store.
    package func isAsked(by query: Query) -> Bool {
        query.tags?.contains(tag) ?? true && query.entities.contains(where: holds)
    }
}
