import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// Makes both ends of each changed link agree, and says whether that changed anything.
    ///
    /// A save checks the versions of the rows that it writes. So it would miss an end that was read before another
    /// writer's change, or that a merge policy has decided by itself.
    final func reconcileInverses() -> Bool {
        var hasMended = false
        for object in pending.changed {
            for (relationship, inverse) in object.runtime.linksWithToOneInverse {
                let formers =
                    relationship.kind == .toOne
                    ? formerPartner(of: object, in: relationship) : removedMembers(of: object, in: relationship)
                for former in formers where former.isLive && bringUpToDate(former).destination(of: inverse) === object {
                    former.setSide(inverse, to: nil)
                    hasMended = true
                }
                if relationship.kind == .toOne, confirmPartner(of: object, in: relationship, inverse: inverse) {
                    hasMended = true
                }
            }
        }
        return hasMended
    }

    private func removedMembers(of object: NSManagedObject, in relationship: Property) -> [NSManagedObject] {
        guard case .toMany(let toMany)? = object[attachment: relationship] else { return [] }
        return toMany.removed.elements
    }

    private func formerPartner(of object: NSManagedObject, in relationship: Property) -> [NSManagedObject] {
        guard let saved = object.snapshot?.object(at: relationship.slot),
            saved != object.row.object(at: relationship.slot)
        else { return [] }
        return [self.object(for: saved)].filter { $0 !== object.destination(of: relationship) }
    }

    /// Completes or drops a new one-to-one link that its other end does not have. True when it had to.
    private func confirmPartner(of object: NSManagedObject, in relationship: Property, inverse: Property) -> Bool {
        let saved = object.flags.contains(.stored) ? (object.snapshot ?? object.row).object(at: relationship.slot) : nil
        guard object.isLive, saved != object.row.object(at: relationship.slot),
            let partner = object.destination(of: relationship), partner.isLive
        else { return false }
        let seemedToAgree = partner.destination(of: inverse) === object
        guard bringUpToDate(partner).destination(of: inverse) !== object else { return false }
        if seemedToAgree, partner.isLive {
            partner.setDestination(object, of: inverse)
        } else {
            object.setSide(relationship, to: nil)
        }
        return true
    }

    /// An object that is about to be written needs no refresh, because the store checks its version.
    @discardableResult
    final func bringUpToDate(_ object: NSManagedObject) -> NSManagedObject {
        guard object.context === self, object.isLive, object.flags.contains(.stored), !object.hasChangesToWrite else {
            return object
        }
        holdingObservers { refresh(object, mergeChanges: true) }
        // A refresh leaves a changed object's missing row to the save, which would not look at this one.
        keepingError {
            if object.isUpdated, try storedRow(for: object.key) == nil { markInaccessible(object) }
        }
        return object
    }
}
