import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// All that decides the keys and sections of a fetch. Two fetches on an equal basis find the same.
///
/// It has the bound query and not the request, so the time that a predicate reads is in it as a constant.
struct ResultBasis: Equatable, Sendable {
    /// Does not keep the stores open.
    private struct Stores: Equatable {
        weak let list: StoreList?

        static func == (left: Stores, right: Stores) -> Bool { left.list != nil && left.list === right.list }
    }

    private let stores: Stores
    private let stamps: [ChangeStamp]
    private let tags: Set<Int>?
    private let entity: Int
    private let includesSubentities: Bool
    private let condition: Condition?
    private let orderings: [Ordering]
    private let offset: Int
    private let limit: Int?
    private let section: Operand?
    private let isBatched: Bool
    /// Localized orderings depend on it.
    private let locale: String = Locale.current.identifier

    /// Nil when more than the stores' newest rows has a say, or a store cannot tell whether it has changed.
    ///
    /// Make it before the fetch reads, so that a save in between leaves it behind the stores and never ahead.
    init?(of fetch: Fetch, section: Operand?, isBatched: Bool) {
        let (graph, upstream) = (fetch.graph, fetch.graph.upstream)
        guard !fetch.needsObjects, !graph.hasChanges, !upstream.isPinned,
            upstream.unsavedChanges.allSatisfy({ $0.count == 0 })
        else { return nil }
        // The fetch itself reports a store that cannot be read.
        stamps = fetch.stores.entries.compactMap { try? $0.store.backing?.changeStamp() }
        guard stamps.count == fetch.stores.entries.count else { return nil }
        stores = Stores(list: fetch.stores)
        let query = fetch.query
        (tags, entity, includesSubentities) = (query.tags, query.entity.index, query.includesSubentities)
        (condition, orderings, offset, limit) = (query.condition, query.orderings, query.offset, query.limit)
        self.section = section
        self.isBatched = isBatched
    }

    /// Whether no fetch can have this basis again.
    var isAbandoned: Bool { stores.list == nil }
}
