extension Query {
    /// Nil when the window has no end, or one so far off that adding to it could overflow.
    package var windowEnd: Int? { limit.flatMap { max($0, offset) > Int32.max ? nil : $0 + offset } }

    /// The query for everything up to the end of this one's window.
    package var fromStart: Query {
        var query = self
        (query.offset, query.limit) = (0, windowEnd)
        return query
    }

    /// The part of a whole, ordered result that the offset and limit select.
    package func window<Element>(of elements: [Element]) -> [Element] {
        offset == 0 && elements.count <= limit ?? .max
            ? elements : Array(elements.dropFirst(offset).prefix(limit ?? .max))
    }
}
