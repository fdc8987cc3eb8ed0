import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A request that `NSManagedObjectContext.execute(_:)` can run.
protocol ExecutableRequest {
    func run(in context: NSManagedObjectContext) throws -> NSPersistentStoreResult
}

extension NSManagedObjectContext {
    final func run(_ request: NSPersistentStoreRequest) throws -> NSPersistentStoreResult {
        guard let executable = request as? any ExecutableRequest else {
            throw ErrorCode.unsupportedRequestType.error("No store can execute a \(type(of: request)).")
        }
        return try executable.run(in: self)
    }

    /// The saved rows that a batch applies to. It has no objects to fall back on, so the store must answer all of it.
    final func selection(_ settings: FetchSettings) throws -> Fetch {
        let settings = settings.copy()
        settings.includesPendingChanges = false
        settings.resultType = .managedObjectIDResultType
        if settings.fetchLimit == 0, settings.fetchOffset == 0 { settings.sortDescriptors = nil }
        let fetch = try Fetch(settings, in: self)
        guard !fetch.needsObjects else {
            throw ErrorCode.general.error(
                "A batch request for \(fetch.entity.name) can filter and sort by stored values only, not by blocks or "
                    + "by transient, computed, transformable or external values.")
        }
        return fetch
    }

    final func write(_ batch: Batch, to entities: [Entity]) throws -> [ObjectKey] {
        let store = try requiredStore()
        try store.requireWritable(entities)
        do {
            return try store.backing.execute(batch, author: author)
        } catch SaveConflict.uniqueness(let entity, let properties) {
            let names = properties.map(\.name).joined(separator: " and ")
            throw ErrorCode.constraintConflict.error(
                "The batch would give two objects of \(entity.name) the same \(names), so nothing was written.")
        }
    }

    /// The loaded objects whose to-one a deletion has cleared in the store. A batch delete does not report them.
    final func unlistedNullifications(in saved: SavedKeys) -> [ObjectKey] {
        guard !saved.deleted.isEmpty, let schema = runtime?.schema else { return [] }
        let deleted = Set(saved.deleted.map(schema.identity))
        let roots = Set(deleted.map(\.entity))
        let links = schema.properties.filter {
            $0.kind == .toOne && $0.hasCell && roots.contains(schema.destination(of: $0).root)
                && schema.storedInverse(of: $0)?.relationship?.deleteRule == .nullify
        }
        guard !links.isEmpty else { return [] }
        let listed = deleted.union(saved.updated.map(schema.identity))
        return registry.objects.filter { object in
            guard object.flags.contains(.stored), !listed.contains(schema.identity(of: object.key)) else {
                return false
            }
            return links.contains { link in
                guard schema.owner(of: link).subtree.contains(object.key.entity),
                    let target = (object.snapshot ?? object.row).object(at: link.slot)
                else { return false }
                return deleted.contains(schema.identity(of: target))
            }
        }.map(\.key)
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
