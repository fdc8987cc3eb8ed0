import OpenCoreDataSchema
import OpenCoreDataStorage

/// Puts an object's unsaved changes on top of what another writer has saved.
///
/// Unsaved changes are a difference from the store, so an edit and its opposite cancel out. When the store changes, the
/// difference must change with it. Say that this context adds a link, and another writer saves the same link. If the
/// addition stayed on record, a later removal would only cancel it, and the link would stay in the store.
///
/// So an edit that the store already has is forgotten, at both ends of its link. How such an edit is detected depends
/// on the inverse:
///
/// - With a to-one inverse, the member's row has the link. See `followStoredOwner`.
/// - Otherwise the stored members tell, when they are loaded. See `takeStoredMembers`.
extension NSManagedObject {
    /// Takes newer stored values, except for the properties with unsaved changes.
    final func rebase(on stored: Row) {
        willReplaceValues()
        let (changed, former) = (changedProperties.filter(\.hasCell), snapshot ?? row)
        var merged = stored
        for property in changed { merged[property.slot] = row[property.slot] }
        (row, snapshot) = (merged, stored)
        state.didTakeStoredValues()
        for property in runtime.entity.properties where !property.isTransient && property.kind != .toMany {
            if !changed.contains(property) { self[attachment: property] = nil }
        }
        for cell in runtime.entity.cells where cell.kind == .toOne && !stored.hasSameCell(at: cell.slot, as: former) {
            followStoredOwner(of: cell, from: former, to: stored, isEdited: changed.contains(cell))
        }
        unloadMembers()
    }

    /// Makes the stored to-manys ask the store again. Their unsaved changes stay.
    final func unloadMembers() {
        willReplaceValues()
        for relationship in runtime.entity.relationships where relationship.isStored { unloadMembers(of: relationship) }
    }

    final func unloadMembers(of relationship: Property) {
        guard case .toMany(let toMany)? = self[attachment: relationship] else { return }
        toMany.unload { _ = loadedToMany(for: relationship) }
    }

    /// The stored to-manys that are loaded and have unsaved changes.
    final var editedToManys: [Property] {
        changedProperties.filter { $0.kind == .toMany && toMany(for: $0).isLoaded }
    }

    /// Loads a to-many with the store's members, and puts the unsaved edits on top.
    final func takeStoredMembers(_ stored: [NSManagedObject], of relationship: Property) {
        let toMany = toMany(for: relationship)
        if toMany.isChanged, case let inverse = runtime.schema.storedInverse(of: relationship), inverse?.kind != .toOne
        {
            var present = MemberList(stored)
            let done =
                toMany.additions.filter { present.contains($0) }
                + toMany.removals.filter { !present.contains($0) }
            for member in done { toMany.forgetEdit(of: member) }
            if let inverse { for member in done { member.forgetEdit(of: self, in: inverse) } }
        }
        toMany.load(stored)
    }

    /// Another writer has moved this object to another owner's to-many. An unsaved move now starts from there.
    private func followStoredOwner(of relationship: Property, from former: Row, to stored: Row, isEdited: Bool) {
        guard let graph, let inverse = runtime.schema.storedInverse(of: relationship), inverse.kind == .toMany
        else { return }
        former.object(at: relationship.slot).flatMap(graph.registeredObject)?.forgetEdit(of: self, in: inverse)
        guard isEdited, let owner = stored.object(at: relationship.slot).map(graph.object), owner.has(inverse)
        else { return }
        if owner === storedDestination(of: relationship) {
            owner.forgetEdit(of: self, in: inverse)
        } else {
            owner.dropSide(inverse, self)
        }
    }

    /// A deleted object keeps the members that its delete rules saw, so that the save can tell whether there are more.
    private func forgetEdit(of member: NSManagedObject, in relationship: Property) {
        guard isLive, state.isStored, has(relationship),
            case .toMany(let toMany)? = self[attachment: relationship], toMany.hasEdit(of: member)
        else { return }
        willReplaceValues()
        toMany.unload(forgettingEditOf: member) { _ = loadedToMany(for: relationship) }
    }
}
