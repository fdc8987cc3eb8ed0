import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// Changes the objects so that the next attempt to write gets further, or throws the conflict's error.
    ///
    /// - Parameter edited: The objects that the save was to write before it met any conflict.
    final func resolve(_ conflict: SaveConflict, edited: Set<ObjectIdentifier>) throws {
        guard let policy = mergePolicy as? NSMergePolicy else {
            throw ErrorCode.general.error(
                "The context's mergePolicy is of type \(type(of: mergePolicy)), not NSMergePolicy.")
        }
        switch conflict {
        case .versions(let keys):
            let conflicts = try keys.compactMap(registeredObject).compactMap {
                try mergeConflict(of: $0, isEdited: edited.contains(ObjectIdentifier($0)))
            }
            guard !conflicts.isEmpty else { return }
            try policy.resolve(mergeConflicts: conflicts)
            pending.conflicted += conflicts.map(\.sourceObject)
            // A subclass that has set the values itself wants them written.
            try NSMergeConflict.resolve(conflicts, by: .mergeByPropertyObjectTrumpMergePolicyType)
        case .uniqueness(let entity, let properties):
            let conflicts = try NSConstraintConflict.all(on: properties, of: entity, in: self)
            guard !conflicts.isEmpty else {
                throw ErrorCode.constraintConflict.error(
                    "Two objects of \(entity.name) would have the same "
                        + "\(properties.map(\.name).joined(separator: " and ")), which must be unique.")
            }
            try policy.resolve(mergeConflicts: conflicts)
            pending.conflicted += conflicts.flatMap { $0.conflictingObjects + [$0.databaseObject].compactMap(\.self) }
            guard pending.unprepared.isEmpty else { return }
            let remaining = try NSConstraintConflict.all(on: properties, of: entity, in: self)
            guard remaining.isEmpty else { throw NSConstraintConflict.error(remaining) }
        }
    }

    /// Another writer that changed only to-many relationships is no conflict, and the object just takes its version.
    private func mergeConflict(of object: NSManagedObject, isEdited: Bool) throws -> NSMergeConflict? {
        let stored = try reader().rows(for: [object.key]).first
        // Resolving another conflict has drawn this object in. Its old values are not the app's, and must not win.
        if stored != nil, !isEdited, object.isLive {
            refresh(object, mergeChanges: true)
            return nil
        }
        let store = object.origin?.store?.backing
        guard let stored, try hasSameValues(stored, as: object.snapshot ?? object.row, in: store),
            try object.change != .deleted || !hasUnseenMembers(object)
        else { return NSMergeConflict(object, stored: stored) }
        object.row.version = stored.version
        object.snapshot?.version = stored.version
        // With that version, nothing would tell any more that the loaded members are old.
        if object.isLive { object.unloadMembers() } else { object.flags.insert(.outdated) }
        return nil
    }

    /// What this context saved may have been rounded by the store, or have gone to a file.
    private func hasSameValues(_ stored: Row, as committed: Row, in store: (any Store)?) throws -> Bool {
        let cells = requiredRuntime.schema.entities[stored.key.entity].cells
        // Derived cells are the store's own.
        return try stored.changedSlots(since: committed).filter { !cells[$0].isDerived }.allSatisfy { slot in
            guard case .external(let name) = stored[slot], case .bytes(let data) = committed[slot] else {
                return stored[slot] == store?.storedForm(of: committed[slot]) ?? committed[slot]
            }
            return try store?.externalData(named: name) == data
        }
    }

    /// Whether another writer gave a deleted object members that its delete rules have not been applied to.
    private func hasUnseenMembers(_ object: NSManagedObject) throws -> Bool {
        try object.runtime.entity.relationships.contains { relationship in
            guard relationship.kind == .toMany, relationship.isStored,
                relationship.relationship?.deleteRule != .noAction
            else { return false }
            let seen = Set(object.loadedToMany(for: relationship).committedMembers.map(\.key.number))
            return try reader().members(of: relationship, owners: [object.key]).joined()
                .contains { !seen.contains($0.key.number) }
        }
    }
}
