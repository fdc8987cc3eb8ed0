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
            return try store.backing.execute(batch)
        } catch SaveConflict.uniqueness(let entity, let properties) {
            let names = properties.map(\.name).joined(separator: " and ")
            throw ErrorCode.constraintConflict.error(
                "The batch would give two objects of \(entity.name) the same \(names), so nothing was written.")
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
