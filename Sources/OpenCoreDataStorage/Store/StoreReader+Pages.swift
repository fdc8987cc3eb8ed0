import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Hears how far long work has come. It stops the work by throwing.
package protocol WorkCounter: AnyObject {
    func start(_ label: String, total: Int) throws
    func advance(by count: Int) throws
}

extension StoreReader {
    /// Reads the objects of an entity and its sub-entities by rising primary key, a few at a time.
    ///
    /// - Throws: An error if fewer objects are found than the store counts.
    package func forEachPage(
        of entity: Entity, where condition: Condition? = nil, tally: (any WorkCounter)? = nil,
        _ body: ([Row]) throws -> Void
    ) throws {
        var query = Query(entity: entity, condition: condition)
        query.limit = 256
        var readCount = 0
        while case let rows = try rows(matching: query), let last = rows.last {
            readCount += rows.count
            try body(rows)
            try tally?.advance(by: rows.count)
            let isLater = Condition.compare(.object(Path()), .greater, .constant(.object(last.key), .objectID), [])
            query.condition = condition.map { .and([isLater, $0]) } ?? isLater
        }
        let total = try count(matching: Query(entity: entity, condition: condition))
        guard readCount >= total else {
            throw ErrorCode.fileReadCorrupt.error(
                "Only \(readCount) of the \(total) objects of \(entity.name) were found. "
                    + "The store is damaged, or was changed while it was being read.")
        }
    }

    package func count(of entities: [Entity]) throws -> Int {
        try entities.reduce(0) { try $0 + count(matching: Query(entity: $1)) }
    }

    /// The rows that exist, by `Schema.identity(of:)`. The keys may be of any entities.
    package func rowsByIdentity(for keys: some Sequence<ObjectKey>) throws -> [ObjectKey: Row] {
        var found: [ObjectKey: Row] = [:]
        for keys in Dictionary(grouping: Set(keys.map(schema.identity)), by: \.entity).values {
            for row in try rows(for: keys) { found[schema.identity(of: row.key)] = row }
        }
        return found
    }

    /// The members for each of these objects that has the to-many.
    package func membersByOwner(of relationship: Property, among keys: [ObjectKey]) throws -> [ObjectKey: [ObjectKey]] {
        let owners = keys.filter { schema.owner(of: relationship).subtree.contains($0.entity) }
        return Dictionary(zip(owners, try memberKeys(of: relationship, owners: owners))) { first, _ in first }
    }
}

extension Store {
    /// Lends a reader that shows one moment of the store, however long `body` takes.
    ///
    /// - Throws: An error afterwards, if the store could not be held still and was changed.
    package func readingOneMoment<Result>(_ body: (any StoreReader) throws -> Result) throws -> Result {
        if let snapshot = try? snapshot() { return try body(snapshot) }
        let stamp = try changeStamp()
        let result = try body(self)
        guard try changeStamp() == stamp else {
            throw ErrorCode.storeOperation.error(
                "The store was changed while it was being read. Try again, or work on a copy from \"coredata copy\".")
        }
        return result
    }
}

extension Schema {
    package var roots: [Entity] { entities.filter { $0.parent == nil } }

    /// Whether a to-many holds more than its members' own to-ones say: an order, or links of its own.
    package func hasOwnLinks(_ toMany: Property) -> Bool {
        toMany.isOrdered || storedInverse(of: toMany)?.kind != .toOne
    }

    /// The inverse of a one-to-one relationship, and nil for any other property.
    package func oneToOneInverse(of property: Property) -> Property? {
        storedInverse(of: property).flatMap { property.kind == .toOne && $0.kind == .toOne ? $0 : nil }
    }

    /// The stored properties of one kind that an object of the entity, or of a sub-entity, can have.
    package func storedProperties(_ kind: Property.Kind, under entity: Entity) -> [Property] {
        properties.filter { $0.kind == kind && $0.isStored && owner(of: $0).subtree.overlaps(entity.subtree) }
    }
}
