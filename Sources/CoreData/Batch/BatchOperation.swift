import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Runs a batch request in a graph's stores, past its objects.
struct BatchOperation {
    let graph: ObjectGraph

    /// The saved rows that a batch applies to. It has no objects to fall back on, so the store must answer all of it.
    func selection(_ settings: FetchSettings, among stores: [NSPersistentStore]?) throws -> Fetch {
        let settings = settings.copy()
        settings.affectedStores = stores ?? settings.affectedStores
        settings.includesPendingChanges = false
        settings.resultType = .managedObjectIDResultType
        if settings.fetchLimit == 0, settings.fetchOffset == 0 { settings.sortDescriptors = nil }
        let fetch = try Fetch(settings, in: graph)
        guard !fetch.needsObjects else {
            throw ErrorCode.general.error(
                "A batch request for \(fetch.entity.name) can filter and sort by stored values only, not by blocks or "
                    + "by transient, computed, transformable or external values.")
        }
        return fetch
    }

    /// Updates or deletes in every store that the batch's queries ask.
    func write(_ batch: Batch) throws -> BatchOutcome {
        let stores = try graph.requiredStores()
        if stores.direct != nil, batch.queries.allSatisfy({ $0.tags == nil }) {
            let only = stores.entries[0]
            try only.store.requireWritable(batch.queries.filter { !only.member.isAsked(by: $0) }.map(\.entity))
            return try write(batch, to: stores.entries)
        }
        let asked = stores.entries.filter { batch.queries.contains(where: $0.member.isAsked) }
        for entry in asked { _ = try entry.batchRunner }
        let reader = try stores.reader(for: graph, at: nil)
        let whole = asked.count > 1 ? try batch.withoutWindows(reading: reader) : batch
        for entry in asked where entry.store.isReadOnly {
            for var query in whole.queries where entry.member.isAsked(by: query) {
                query.tags = [entry.member.tag]
                guard try reader.count(matching: query) > 0 else { continue }
                throw ErrorCode.fileWriteNoPermission.error(
                    "The batch would change the read-only store \(entry.store.label), so nothing was written. "
                        + "Leave that store out of the request's affectedStores.")
            }
        }
        return try write(whole, to: asked.filter { !$0.store.isReadOnly })
    }

    func write(_ batch: Batch, to entries: [StoreList.Entry]) throws -> BatchOutcome {
        let stores = try graph.requiredStores()
        let author = try graph.requiredHooks().author
        var write = JointWrite()
        var outcomes = [BatchOutcome](repeating: BatchOutcome([]), count: entries.count)
        for (index, entry) in entries.enumerated() {
            let runner = try entry.batchRunner
            let share = stores.direct == nil ? try batch.share(of: entry.member, in: stores.schema) : batch
            write.add(entry.store) {
                outcomes[index] = try runner.execute(share, author: author, beforeCommit: $0)
            }
        }
        do {
            try write.run()
            return BatchOutcome(
                joining: zip(entries.map(\.member.tag), outcomes).map { tag, outcome in
                    BatchOutcome(outcome.keys.map { $0.tagged(tag) }, count: outcome.count)
                })
        } catch let split as SplitWrite {
            throw split.error
        } catch SaveConflict.uniqueness(let entity, let properties) {
            let names = properties.map(\.name).joined(separator: " and ")
            throw ErrorCode.constraintConflict.error(
                "The batch would give two objects of \(entity.name) the same \(names), so nothing was written.")
        }
    }
}

extension StoreList {
    /// The store of a batch insert: the first writable one of those allowed that has the entity.
    func destination(for entity: Entity, among affectedStores: [NSPersistentStore]?) throws -> Entry {
        let tags = try tags(of: affectedStores)
        let allowed = preferred.filter { tags?.contains($0.member.tag) ?? true }
        guard let entry = allowed.first(where: { $0.member.holds(entity.index) }) ?? allowed.first else {
            throw ErrorCode.storeOperation.error("The batch insert of \(entity.name) has no affectedStores.")
        }
        try entry.store.requireWritable([entity])
        _ = try entry.batchRunner
        return entry
    }
}

extension StoreList.Entry {
    fileprivate var batchRunner: any Store {
        get throws {
            if let backing = store.backing { return backing }
            throw ErrorCode.unsupportedRequestType.error(
                "The incremental store \(store.label) cannot run a batch request. Change the objects in a context, "
                    + "or leave that store out of the request's affectedStores.")
        }
    }
}

extension Schema {
    /// The stored form of a value that a batch request was given.
    func cell(given value: Any?, for attribute: Property) throws -> Value {
        let constant = Constant(value)
        guard attribute.type == .transformable, constant != .null, let value else {
            return try cell(constant, for: attribute)
        }
        return .bytes(try attribute.transforming(in: self) { try $0.data(from: value) })
    }
}
