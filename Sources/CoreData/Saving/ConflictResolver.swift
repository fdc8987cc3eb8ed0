import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Turns a store's refusal of a save into Apple's conflict objects, and has the merge policy decide them.
final class ConflictResolver {
    private let graph: ObjectGraph
    private let hooks: any ContextHooks
    /// The objects that the save was to write before it met any conflict.
    private let edited: Set<ObjectIdentifier>
    /// How many more refusals in a row may name a duplicate that cannot be found.
    private var patience: Int = ConflictResolver.fullPatience
    private static let fullPatience: Int = 5

    /// Make it at the save's first conflict.
    init(_ graph: ObjectGraph, hooks: any ContextHooks) {
        (self.graph, self.hooks, edited) = (graph, hooks, Set(graph.pending.checked.map(ObjectIdentifier.init)))
    }

    /// Changes the objects so that the next attempt to write gets further, or throws the conflict's error.
    ///
    /// - Parameter hasNewChanges: Whether any object has changed since the save last prepared them.
    func resolve(_ conflict: SaveConflict, hasNewChanges: () -> Bool) throws {
        switch conflict {
        case .versions(let keys): try resolveVersions(of: keys)
        case .uniqueness(let entity, let properties):
            try resolveDuplicates(on: properties, of: entity, hasNewChanges: hasNewChanges)
        }
    }

    private func resolveVersions(of keys: [ObjectKey]) throws {
        let objects = keys.compactMap(graph.registeredObject)
        let reader = try graph.upstream.reader()
        let rows = try reader.rowsByIdentity(for: objects.map(\.key))
        let conflicts = try objects.compactMap {
            try mergeConflict(of: $0, stored: rows[reader.schema.identity(of: $0.key)])
        }
        guard !conflicts.isEmpty else { return }
        try hooks.resolve(conflicts: conflicts)
        graph.pending.resolved.objects += conflicts.map(\.sourceObject)
        // A subclass of the policy that has set the values itself wants them written.
        try NSMergeConflict.resolve(conflicts, by: .mergeByPropertyObjectTrumpMergePolicyType)
    }

    private func resolveDuplicates(on properties: [Property], of entity: Entity, hasNewChanges: () -> Bool) throws {
        let conflicts = try NSConstraintConflict.all(on: properties, of: entity, in: graph)
        patience = conflicts.isEmpty ? patience - 1 : Self.fullPatience
        guard !conflicts.isEmpty else {
            // Another writer may have freed the value since the refusal. Or its holder is hidden, as by row security.
            if patience > 0 { return }
            throw ErrorCode.constraintConflict.error(
                "Two objects of \(entity.name) would have the same "
                    + "\(properties.map(\.name).joined(separator: " and ")), which must be unique.")
        }
        try hooks.resolve(conflicts: conflicts)
        graph.pending.resolved.objects += conflicts.flatMap {
            $0.conflictingObjects + [$0.databaseObject].compactMap(\.self)
        }
        // A policy that has done nothing would meet the same conflict for ever.
        guard !hasNewChanges() else { return }
        // A conflict that another writer has caused meanwhile is left for the next attempt.
        let decided = Set(conflicts.flatMap(\.conflictingObjects))
        let remaining = try NSConstraintConflict.all(on: properties, of: entity, in: graph)
            .filter { !decided.isDisjoint(with: $0.conflictingObjects) }
        guard remaining.isEmpty else { throw NSConstraintConflict.error(remaining) }
    }

    /// Another writer that changed only to-many relationships is no conflict, and the object just takes its version.
    private func mergeConflict(of object: NSManagedObject, stored: Row?) throws -> NSMergeConflict? {
        // The app did not edit this object; resolving another conflict did. So its old values must not win.
        if stored != nil, !edited.contains(ObjectIdentifier(object)), object.isLive {
            hooks.refresh(object, mergeChanges: true)
            return nil
        }
        let store = object.origin?.store?.backing
        guard let stored, try hasSameValues(stored, as: object.snapshot ?? object.row, in: store),
            try object.change != .deleted || !hasUnseenMembers(object)
        else { return NSMergeConflict(object, stored: stored) }
        object.row.version = stored.version
        object.snapshot?.version = stored.version
        // With that version, nothing would tell any more that the loaded members are old.
        if object.isLive { object.unloadMembers() } else { object.state.didMissStoredValues() }
        return nil
    }

    /// What this context saved may have become nil in the store, as NaN does, or have gone to a file.
    private func hasSameValues(_ stored: Row, as committed: Row, in store: (any Store)?) throws -> Bool {
        let cells = graph.requiredRuntime.schema.entities[stored.key.entity].cells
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
            return try graph.upstream.reader().members(of: relationship, owners: [object.key]).joined()
                .contains { !seen.contains($0.key.number) }
        }
    }
}
