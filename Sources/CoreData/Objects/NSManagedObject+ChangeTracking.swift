import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObject {
    @inline(__always)
    final func noteChange() {
        if state.needsReport { graph?.objectDidChange(self) }
    }

    /// Fetches must still find an unsaved object by its new value.
    final func noteUntrackedChange() {
        if change != .none, !state.isUnindexed { graph?.pending.noteChange(of: self) }
    }

    /// The stored properties that differ from their saved values; for a new object, from the defaults.
    /// A composite is represented by its changed leaves.
    final var changedProperties: [Property] { changedProperties(testingToManys: \.isChanged) }

    final func changedProperties(testingToManys isChanged: (ToMany) -> Bool) -> [Property] {
        guard change != .none else { return [] }
        let base = snapshot ?? (state.isStored ? row : runtime.defaultRow)
        return runtime.entity.properties.filter { property in
            guard property.isStored else { return false }
            switch self[attachment: property] {
            case .toMany(let toMany): return isChanged(toMany)
            case .box(let box) where box.isChanged && box.value != nil: return true
            default: return property.hasCell && !row.hasSameCell(at: property.slot, as: base)
            }
        }
    }

    /// Whether a save has anything to write for this stored object, once its transformables are encoded.
    final var hasChangesToWrite: Bool {
        if let snapshot, row.differs(from: snapshot) { return true }
        return zip(attachments, runtime.entity.properties).contains { attachment, property in
            guard case .toMany(let toMany)? = attachment else { return false }
            return property.isStored && toMany.isChanged
        }
    }

    final func committedValue(of property: Property) -> Any? {
        guard state.isStored else { return nil }
        if property.isComposite { return property.assemble(committedValue) }
        if property.kind == .toMany {
            return MemberCollections.copy(
                of: loadedToMany(for: property).committedMembers, isOrdered: property.isOrdered)
        }
        guard property.hasCell else {
            guard case .box(let box)? = self[attachment: property], let committed = box.committed else {
                return value(of: property)
            }
            return committed
        }
        let stored = snapshot ?? row
        guard property.kind == .toOne else { return decode(stored[property.slot], of: property) ?? nil }
        return stored.object(at: property.slot).flatMap { graph?.object(for: $0) }
    }

    /// Makes the current values the saved ones.
    final func commitChanges() {
        snapshot = nil
        guard !attachments.isEmpty else { return }
        for index in attachments.indices {
            switch attachments[index] {
            case .box(let box): box.commit()
            case .toMany(let toMany): toMany.commit()
            case .emptyComposite: attachments[index] = nil
            case .destination, nil: break
            }
        }
    }

    /// Goes back to the saved values, without touching inverses.
    final func discardChanges() {
        willReplaceValues()
        if let stored = snapshot.take() { row = stored }
        for index in attachments.indices {
            switch attachments[index] {
            case .box(let box) where runtime.entity.properties[index].isTransient: box.rollBack()
            case .toMany(let toMany): toMany.rollBack()
            case .box, .destination, .emptyComposite, nil: attachments[index] = nil
            }
        }
    }

    /// Undoes the unsaved relationship changes on both of their sides. A link to a deleted object is not restored.
    final func revertRelationships() {
        var restored: [(owner: NSManagedObject, relationship: Property)] = []
        var seen = Set<ObjectIdentifier>()
        // A link that is made anew goes to the end of an ordered inverse, where it was not before.
        func willRestoreLink(by relationship: Property, to owner: NSManagedObject) {
            guard let inverse = runtime.schema.inverse(of: relationship), inverse.isOrdered, owner.has(inverse) else {
                return
            }
            let toMany = owner.toMany(for: inverse)
            guard seen.insert(ObjectIdentifier(toMany)).inserted, toMany.newOrder == nil else { return }
            restored.append((owner, inverse))
        }
        func revertDestination(of object: NSManagedObject, _ relationship: Property) {
            let saved = (object.committedValue(of: relationship) as? NSManagedObject).flatMap { $0.isLive ? $0 : nil }
            if let saved { willRestoreLink(by: relationship, to: saved) }
            object.setDestination(saved, of: relationship)
        }
        for relationship in changedProperties where relationship.isRelationship {
            guard relationship.kind == .toMany else {
                revertDestination(of: self, relationship)
                continue
            }
            let toMany = loadedToMany(for: relationship)
            let saved = toMany.committedMembers.filter(\.isLive)
            if let inverse = runtime.schema.storedInverse(of: relationship), inverse.kind == .toOne {
                // A member that was moved here goes back to its former owner, and is not left without one.
                for member in toMany.additions where member.isLive && member.has(inverse) {
                    revertDestination(of: member, inverse)
                }
            }
            for member in toMany.removals where member.isLive { willRestoreLink(by: relationship, to: member) }
            setMembers(saved, of: relationship)
        }
        for (owner, relationship) in restored { owner.toMany(for: relationship).restoreOrder() }
    }

    final func revertAttributes() {
        for attribute in runtime.entity.properties where attribute.kind == .attribute {
            self[attachment: attribute] = nil
            if attribute.hasCell, let snapshot { row[attribute.slot] = snapshot[attribute.slot] }
        }
    }
}
