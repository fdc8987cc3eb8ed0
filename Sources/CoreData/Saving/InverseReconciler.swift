import OpenCoreDataSchema
import OpenCoreDataStorage

/// Makes both ends of each changed link agree before a save.
///
/// A store checks the versions of the rows that a save writes. So it would miss an end that was read before another
/// writer's change and is not written, or one that a merge policy has decided by itself.
struct InverseReconciler {
    let graph: ObjectGraph

    /// Returns whether it changed anything.
    func run() -> Bool {
        var hasMended = false
        for object in graph.pending.changed.keeping({ !$0.runtime.linksWithToOneInverse.isEmpty }) {
            for (relationship, inverse) in object.runtime.linksWithToOneInverse {
                let formers =
                    relationship.kind == .toOne
                    ? formerPartner(of: object, in: relationship) : removedMembers(of: object, in: relationship)
                for former in formers
                where former.isLive && graph.bringUpToDate(former).destination(of: inverse) === object {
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
        return toMany.removals
    }

    private func formerPartner(of object: NSManagedObject, in relationship: Property) -> [NSManagedObject] {
        guard let saved = object.snapshot?.object(at: relationship.slot),
            saved != object.row.object(at: relationship.slot)
        else { return [] }
        return [graph.object(for: saved)].filter { $0 !== object.destination(of: relationship) }
    }

    /// Completes or drops a new one-to-one link that its other end does not have. True when it had to.
    private func confirmPartner(of object: NSManagedObject, in relationship: Property, inverse: Property) -> Bool {
        let saved = object.state.isStored ? (object.snapshot ?? object.row).object(at: relationship.slot) : nil
        guard object.isLive, saved != object.row.object(at: relationship.slot),
            let partner = object.destination(of: relationship), partner.isLive
        else { return false }
        let seemedToAgree = partner.destination(of: inverse) === object
        guard graph.bringUpToDate(partner).destination(of: inverse) !== object else { return false }
        if seemedToAgree, partner.isLive {
            partner.setDestination(object, of: inverse)
        } else {
            object.setSide(relationship, to: nil)
        }
        return true
    }
}
