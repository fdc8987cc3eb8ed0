import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObject {
    @inline(__always)
    final func noteChange() {
        if !flags.isSuperset(of: .reported), !flags.contains(.awakening) { context?.objectDidChange(self) }
    }

    /// Fetches must still find an unsaved object by its new value.
    final func noteUntrackedChange() {
        if change != .none, !flags.contains(.unindexed) { context?.pending.noteChange(of: self) }
    }

    /// The stored properties that differ from their saved values; for a new object, from the defaults.
    /// A composite is represented by its changed leaves.
    final var changedProperties: [Property] {
        guard change != .none else { return [] }
        let base = snapshot ?? (flags.contains(.stored) ? row : runtime.defaultRow)
        return runtime.entity.properties.filter { property in
            guard property.isStored else { return false }
            switch self[attachment: property] {
            case .toMany(let toMany): return toMany.isChanged
            case .box(let box) where box.isChanged && box.value != nil: return true
            default: return property.hasCell && !row.hasSameCell(at: property.slot, as: base)
            }
        }
    }

    final func committedValue(of property: Property) -> Any? {
        guard flags.contains(.stored) else { return nil }
        if property.isComposite { return property.assemble(committedValue) }
        if property.kind == .toMany {
            return ToMany.publicValue(of: loadedToMany(for: property).committedMembers, isOrdered: property.isOrdered)
        }
        guard property.hasCell else {
            guard case .box(let box)? = self[attachment: property], let committed = box.committed else {
                return value(of: property)
            }
            return committed
        }
        let stored = snapshot ?? row
        guard property.kind == .toOne else { return decode(stored[property.slot], of: property) }
        return stored.object(at: property.slot).flatMap { context?.object(for: $0) }
    }

    /// Makes the current values the saved ones.
    final func commitChanges() {
        snapshot = nil
        for attachment in attachments {
            switch attachment {
            case .box(let box): box.commit()
            case .toMany(let toMany):
                toMany.commit()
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
            case .box, .destination, nil: attachments[index] = nil
            }
        }
    }

    /// Puts the unsaved changes on top of newer stored values.
    final func rebase(on stored: Row) {
        willReplaceValues()
        let changed = changedProperties.filter(\.hasCell)
        var merged = stored
        for property in changed { merged[property.slot] = row[property.slot] }
        (row, snapshot) = (merged, stored)
        for property in runtime.entity.properties where !property.isTransient && property.kind != .toMany {
            if !changed.contains(property) { self[attachment: property] = nil }
        }
        unloadMembers()
    }

    /// Makes the stored to-manys ask the store again. Their unsaved changes stay.
    final func unloadMembers() {
        willReplaceValues()
        for relationship in runtime.entity.relationships where relationship.isStored {
            guard case .toMany(let toMany)? = self[attachment: relationship] else { continue }
            toMany.unload { _ = loadedToMany(for: relationship) }
        }
    }

    /// Undoes the unsaved relationship changes on both of their sides. A link to a deleted object is not restored.
    final func revertRelationships() {
        for relationship in changedProperties where relationship.isRelationship {
            if relationship.kind == .toMany {
                setMembers(loadedToMany(for: relationship).committedMembers.filter(\.isLive), of: relationship)
            } else {
                let committed = committedValue(of: relationship) as? NSManagedObject
                setDestination(committed?.isLive == true ? committed : nil, of: relationship)
            }
        }
    }

    final func revertAttributes() {
        for attribute in runtime.entity.properties where attribute.kind == .attribute {
            self[attachment: attribute] = nil
            if attribute.hasCell, let snapshot { row[attribute.slot] = snapshot[attribute.slot] }
        }
    }
}
