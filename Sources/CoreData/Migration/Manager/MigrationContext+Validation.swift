import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension MigrationContext {
    /// Checks saved objects of one entity as a save would have checked new ones.
    ///
    /// - Throws: `NSMigrationError`, with the validation error beneath it.
    func validateStored(_ keys: [ObjectKey], of entity: Entity) throws {
        let objects = try loadedObjects(for: keys)
        var failures: [NSError] = []
        func check(_ body: () throws -> Void) {
            do {
                try body()
            } catch let error as NSError {
                failures += error.userInfo[NSDetailedErrorsKey] as? [NSError] ?? [error]
            }
        }
        for object in objects { check(object.validateForInsert) }
        // An object checks only the to-many relationships that have unsaved changes.
        for relationship in entity.relationships where relationship.kind == .toMany && relationship.isStored {
            guard let limits = relationship.relationship, limits.minCount > 0 || limits.maxCount > 0 else { continue }
            for (owner, keys) in zip(objects, try store().memberKeys(of: relationship, owners: keys)) {
                let enough = keys.prefix(limits.maxCount > 0 ? min(limits.maxCount, keys.count) + 1 : limits.minCount)
                var members: AnyObject? = NSSet(array: enough.map { graph.object(for: $0) })
                check { try owner.validateValue(&members, forKey: relationship.name) }
            }
        }
        try checkReads()
        // Transient values are no part of the store, and have gone with their objects.
        failures.removeAll { failure in
            (failure.userInfo[NSValidationKeyErrorKey] as? String).flatMap(entity.property(named:))?.isStored == false
        }
        try ErrorCode.migration.wrapping("The migrated objects of \(entity.name) are not valid.") {
            try NSError.throwValidation(failures)
        }
    }
}
