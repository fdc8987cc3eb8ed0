import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Restoring goes through the ordinary setters. So inverses agree even after changes that were not recorded, and the
/// record for the way back is made like any other.
extension FormerState {
    func restoreAttributes() {
        object.fireFault()
        guard object.flags.contains(.hasRow), !object.isInaccessible else { return }
        for (attribute, value) in attributes {
            switch value {
            case .cell(let cell): object.setCell(cell, of: attribute)
            case .file(let name, _) where object.row[attribute.slot] == .external(name): break
            case .file(_, let data): object.setCell(.bytes(data), of: attribute)
            case .object(let value): object.setAttribute(attribute, to: value, isTracked: true)
            }
        }
    }

    func restoreLinks() {
        guard !object.flags.contains(.gone) else { return }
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

    /// Members that the record does not know go last.
    func restoreOrders() {
        guard !toManys.isEmpty, object.isLive else { return }
        for members in toManys {
            guard let order = members.order else { continue }
            let current = object.destinations(of: members.relationship)
            var others = MemberList(current)
            let known = order.filter { others.remove($0) }
            let restored = known + others.elements
            if !restored.elementsEqual(current, by: ===) { object.setMembers(restored, of: members.relationship) }
        }
    }

    /// The links of a deleted object come back with the record of its deletion, if there is one.
    private func canLink(to other: NSManagedObject) -> Bool {
        other.fireFault()
        return object.isLive && other.isLive
    }
}
