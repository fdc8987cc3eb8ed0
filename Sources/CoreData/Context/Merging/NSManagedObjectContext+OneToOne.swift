import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObjectContext {
    /// Makes both ends of each changed one-to-one link agree, and says whether that changed anything.
    ///
    /// Each end is a cell in its own row. A save checks the versions of the rows that it writes, so it would miss an
    /// end that was read before another writer's change, or that a merge policy has decided by itself.
    final func reconcileOneToOneLinks() -> Bool {
        var hasMended = false
        for object in pending.changed {
            for (relationship, inverse) in object.runtime.oneToOnes {
                let saved = (object.snapshot ?? (object.flags.contains(.stored) ? object.row : nil))?
                    .object(at: relationship.slot)
                guard saved != object.row.object(at: relationship.slot), object.hasChanges else { continue }
                let former = saved.map(self.object(for:))
                if let former, former !== object.destination(of: relationship),
                    bringUpToDate(former).destination(of: inverse) === object
                {
                    former.setSide(inverse, to: nil)
                    hasMended = true
                }
                guard object.isLive, let partner = object.destination(of: relationship), partner.isLive else {
                    continue
                }
                let seemedToAgree = partner.destination(of: inverse) === object
                guard bringUpToDate(partner).destination(of: inverse) !== object else { continue }
                if seemedToAgree, partner.isLive {
                    partner.setDestination(object, of: inverse)
                } else {
                    object.setSide(relationship, to: nil)
                }
                hasMended = true
            }
        }
        return hasMended
    }

    /// An object that is about to be written needs no refresh, because the store checks its version.
    @discardableResult
    final func bringUpToDate(_ object: NSManagedObject) -> NSManagedObject {
        guard object.context === self, object.isLive, object.flags.contains(.stored), !object.hasChangesToWrite else {
            return object
        }
        refresh(object, mergeChanges: true)
        // A refresh leaves a changed object's missing row to the save, which would not look at this one.
        keepingError {
            if object.isUpdated, try requiredStore().backing.rows(for: [object.key]).isEmpty {
                markInaccessible(object)
            }
        }
        return object
    }
}
