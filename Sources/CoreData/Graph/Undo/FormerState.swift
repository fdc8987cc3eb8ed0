import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One object's part of an `UndoRecord`: the value that each property had before its first change in that record.
final class FormerState {
    enum AttributeValue {
        case cell(Value)
        /// The bytes are held because a save removes the file.
        case file(name: String, Data)
        /// A transient, or a transformable that was not encoded yet.
        case object(Any?)
    }

    /// A to-many as a difference, so that a large one need not be loaded.
    final class Members {
        let relationship: Property
        var gained: MemberList = MemberList()
        var lost: MemberList = MemberList()
        /// Empty unless the relationship is ordered.
        var order: OrderLog = OrderLog()

        init(of relationship: Property) { self.relationship = relationship }
    }

    let object: NSManagedObject
    /// Nil unless the object was inserted or deleted.
    private(set) var wasLive: Bool?
    private(set) var attributes: [(attribute: Property, value: AttributeValue)] = []
    private(set) var toOnes: [(relationship: Property, destination: NSManagedObject?)] = []
    private(set) var toManys: [Members] = []
    private let keepsFiles: Bool

    init(of object: NSManagedObject, keepsFiles: Bool) { (self.object, self.keepsFiles) = (object, keepsFiles) }

    func keepExistence(wasLive: Bool) { self.wasLive = self.wasLive ?? wasLive }

    func keepValue(of attribute: Property) {
        guard !attribute.isComposite else { return attribute.elements.forEach(keepValue) }
        // Undoing an insertion deletes the object with the values that it has, and a redo finds them there.
        guard wasLive != false, !attributes.contains(where: { $0.attribute === attribute }) else { return }
        do {
            attributes.append((attribute, try currentValue(of: attribute)))
        } catch {
            let name = object.runtime.schema.qualifiedName(of: attribute)
            Log.error("Undo cannot bring back \(name), which could not be read. \(error.localizedDescription)")
        }
    }

    func keepDestination(of relationship: Property) {
        guard !toOnes.contains(where: { $0.relationship === relationship }) else { return }
        toOnes.append((relationship, object.destination(of: relationship)))
    }

    /// Comes before a change that touches all of an ordered relationship's members.
    func keepOrder(of relationship: Property) {
        guard relationship.isOrdered else { return }
        object.fireFault()
        members(of: relationship).order.keepWholeOrder(
            of: object.loadedToMany(for: relationship).members ?? MemberList())
    }

    /// Comes before a member of an ordered relationship leaves its place.
    func keepPlace(of member: NSManagedObject, in relationship: Property) {
        guard relationship.isOrdered, let place = object.loadedToMany(for: relationship).place(of: member) else {
            return
        }
        members(of: relationship).order.note(member, from: place)
    }

    func noteAddition(of member: NSManagedObject, to relationship: Property) {
        let members = members(of: relationship)
        if relationship.isOrdered { members.order.note(member, from: nil) }
        if !members.lost.remove(member) { members.gained.append(member) }
    }

    func noteRemoval(of member: NSManagedObject, from relationship: Property) {
        keepPlace(of: member, in: relationship)
        let members = members(of: relationship)
        if !members.gained.remove(member) { members.lost.append(member) }
    }

    /// Keeps a link that still stands, but that saving a deletion will break.
    func keepLink(to other: NSManagedObject, by relationship: Property) {
        guard relationship.kind == .toMany else { return keepDestination(of: relationship) }
        keepOrder(of: relationship)
        let members = members(of: relationship)
        if !members.gained.contains(other) { members.lost.append(other) }
    }

    private func members(of relationship: Property) -> Members {
        if let members = toManys.first(where: { $0.relationship === relationship }) { return members }
        let members = Members(of: relationship)
        toManys.append(members)
        return members
    }

    private func currentValue(of attribute: Property) throws -> AttributeValue {
        guard attribute.hasCell else { return .object(object.box(for: attribute).value) }
        if attribute.type == .transformable, case .box(let box)? = object[attachment: attribute], box.isChanged {
            return .object(box.value)
        }
        let value = object.row[attribute.slot]
        guard keepsFiles, case .external(let name) = value, let store = object.origin?.store?.backing else {
            return .cell(value)
        }
        return .file(name: name, try store.externalData(named: name))
    }
}
