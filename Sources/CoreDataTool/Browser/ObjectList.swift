import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The objects of an entity or a relationship, filtered and sorted. It holds their keys, and a few pages of rows.
final class ObjectList {
    enum Source {
        case entity(Entity)
        case members(Property, owner: ObjectKey)
    }

    static let pageSize: Int = 100
    private static let pageLimit: Int = 8

    let store: any Store
    let source: Source
    let entity: Entity
    /// A predicate, or nothing.
    let filter: String
    /// Sort keys with commas between them, or nothing.
    let sort: String
    private(set) var keys: [ObjectKey] = []
    /// The oldest first. A page has its rows by primary key.
    private var pages: [(number: Int, rows: Result<[Int64: Row], any Error>)] = []

    init(store: any Store, source: Source, filter: String = "", sort: String = "") throws {
        self.store = store
        self.source = source
        self.filter = filter.trimmingCharacters(in: .whitespaces)
        self.sort = sort.trimmingCharacters(in: .whitespaces)
        switch source {
        case .entity(let entity): self.entity = entity
        case .members(let relationship, _): entity = store.schema.entities[relationship.destination]
        }
        keys = try findKeys()
    }

    /// Nil for an object that another process has deleted since the keys were read.
    func row(at index: Int) throws -> Row? {
        let number = index / Self.pageSize
        let rows = pages.last { $0.number == number }?.rows ?? loadPage(number)
        return try rows.get()[keys[index].number]
    }

    private func loadPage(_ number: Int) -> Result<[Int64: Row], any Error> {
        let page = Array(keys[(number * Self.pageSize)...].prefix(Self.pageSize))
        let rows = Result { Dictionary(try store.rows(for: page).map { ($0.key.number, $0) }) { first, _ in first } }
        pages = pages.suffix(Self.pageLimit - 1) + [(number, rows)]
        return rows
    }

    private func findKeys() throws -> [ObjectKey] {
        let predicate = filter.isEmpty ? nil : try PredicateTree(parsing: filter, arguments: [])
        var query = try Query(entity: entity, in: store.schema, predicate: predicate, sortKeys: sortKeys())
        guard case .members(let relationship, let owner) = source else { return try store.keys(matching: query) }
        if let inverse = relationship.inverse.map({ store.schema.properties[$0] }), inverse.hasCell,
            !relationship.isOrdered
        {
            query.condition = .and([Path(hops: [inverse]).leads(to: owner), query.condition ?? .constant(true)])
            return try store.keys(matching: query)
        }
        // A query can express neither a relationship's own order nor, without an inverse, its members.
        let members = try store.members(of: relationship, owners: [owner]).joined().map(\.key)
        let isMember = Path().leads(toAnyOf: members)
        query.condition = .and([isMember, query.condition ?? .constant(true)])
        guard query.orderings.isEmpty else { return try store.keys(matching: query) }
        return predicate == nil ? members : members.filter(Set(try store.keys(matching: query)).contains)
    }

    private func sortKeys() throws -> [SortKey] {
        try sort.split(separator: ",").map { $0.trimmingCharacters(in: .whitespaces) }.map { spelling in
            guard let key = SortKey(spelling: spelling) else {
                throw ErrorCode.general.error("A sort key is \(SortKey.spellings), not \"\(spelling)\".")
            }
            return key
        }
    }
}
