import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension FormerState {
    func restoreAttributes() {
        object.fireFault()
        guard object.state.hasRow, !object.isInaccessible else { return }
        for (attribute, value) in attributes {
            // Undo records only a composite's cells, so the mark of an empty dictionary has to be dropped here.
            let topLevel = object.runtime.schema.topLevel(of: attribute)
            if topLevel.isComposite { object[attachment: topLevel] = nil }
            switch value {
            case .cell(let cell): object.setCell(cell, of: attribute)
            case .file(let name, _) where object.row[attribute.slot] == .external(name): break
            case .file(_, let data): object.setCell(.bytes(data), of: attribute)
            case .object(let value): object.setAttribute(attribute, to: value, isTracked: true)
            }
        }
    }

    func restoreLinks() {
        guard !object.state.isGone else { return }
        for members in toManys {
            for member in members.gained.elements { object.removeMember(member, from: members.relationship) }
            for member in members.lost.elements where canLink(to: member) {
                object.addMember(member, to: members.relationship)
            }
        }
        for (relationship, former) in toOnes {
            let destination = former.flatMap { canLink(to: $0) ? $0 : nil }
            if object.destination(of: relationship) !== destination {
                object.setDestination(destination, of: relationship)
            }
        }
    }

    /// Call it before any link is restored.
    func formerOrders() -> [FormerOrder] {
        guard !toManys.isEmpty else { return [] }
        object.fireFault()
        return toManys.filter { $0.order.hasMoves && object.isLive }.map { members in
            let places = object.loadedToMany(for: members.relationship).formerPlaces(undoing: members.order)
            return FormerOrder(owner: object, relationship: members.relationship, places: places)
        }
    }

    /// The links of a deleted object come back with the record of its deletion, if there is one.
    private func canLink(to other: NSManagedObject) -> Bool {
        other.fireFault()
        return object.isLive && other.isLive
    }
}

/// The members of one ordered relationship that an undo has to put back in their places.
struct FormerOrder {
    let owner: NSManagedObject
    let relationship: Property
    /// By ascending index.
    let places: [(member: NSManagedObject, index: Int)]

    /// Call it once the links are restored. The other members keep their order among themselves.
    func restore() {
        guard owner.isLive else { return }
        let toMany = owner.loadedToMany(for: relationship)
        var present: [(member: NSManagedObject, index: Int)] = []
        for (position, place) in places.enumerated() where toMany.contains(place.member) == true {
            // Members that another writer has deleted leave no gap.
            present.append((place.member, place.index - (position - present.count)))
        }
        guard present.contains(where: { toMany.index(of: $0.member) != $0.index }) else { return }
        // They first get out of the way, or moving one would shift those that have been placed.
        for (member, _) in present { owner.moveMember(member, to: .max, in: relationship) }
        for (member, index) in present { owner.moveMember(member, to: index, in: relationship) }
    }
}
