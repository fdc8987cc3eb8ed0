import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObject {
    // MARK: Reading

    package final func destination(of relationship: Property) -> NSManagedObject? {
        fireFault()
        if relationship.hasCell { return storedDestination(of: relationship) }
        return (box(for: relationship).value as? NSManagedObject).flatMap { $0.state.isGone ? nil : $0 }
    }

    /// Does not wake a fault, which must have its row.
    final func storedDestination(of relationship: Property) -> NSManagedObject? {
        if case .destination(let object)? = self[attachment: relationship] {
            return object.state.isGone ? nil : object
        }
        guard let key = row.object(at: relationship.slot), let object = graph?.object(for: key) else { return nil }
        self[attachment: relationship] = .destination(object)
        return object
    }

    /// The members are missing only when they cannot be loaded, and the context then keeps the error.
    final func loadedToMany(for relationship: Property) -> ToMany {
        let toMany = toMany(for: relationship)
        guard let graph = toMany.isLoaded ? graph : loadingGraph else { return toMany }
        if !toMany.isLoaded {
            graph.recordingFailure(of: self) { try graph.loadMembers(of: relationship, owners: [self]) }
        }
        toMany.dropGoneMembers(listedIn: graph.departures)
        return toMany
    }

    package final func destinations(of relationship: Property) -> [NSManagedObject] {
        guard relationship.kind == .toMany else { return destination(of: relationship).map { [$0] } ?? [] }
        fireFault()
        return loadedToMany(for: relationship).elements
    }

    final func destinationCount(of relationship: Property) -> Int {
        fireFault()
        return loadedToMany(for: relationship).count
    }

    // MARK: Changing

    package final func setDestination(_ new: NSManagedObject?, of relationship: Property) {
        let old = destination(of: relationship)
        if let new, new !== old {
            connect(to: new, by: relationship)
        } else if let old, new == nil {
            disconnect(from: old, by: relationship)
        } else if new == nil {
            // The cell may still name an object that is gone.
            setSide(relationship, to: nil)
        }
        noteChange()
    }

    package final func addMember(_ member: NSManagedObject, to relationship: Property) {
        reloadIfEndsDisagree(member, in: relationship)
        if !hasMember(member, in: relationship) { connect(to: member, by: relationship) }
    }

    final func removeMember(_ member: NSManagedObject, from relationship: Property) {
        reloadIfEndsDisagree(member, in: relationship)
        if hasMember(member, in: relationship) { disconnect(from: member, by: relationship) }
    }

    package final func setMembers(_ members: [NSManagedObject], of relationship: Property) {
        fireFault()
        var wanted = MemberList()
        for member in members { wanted.append(member) }
        let toMany = loadedToMany(for: relationship)
        for old in toMany.elements where !wanted.contains(old) { disconnect(from: old, by: relationship) }
        for new in wanted.elements where toMany.contains(new) != true { connect(to: new, by: relationship) }
        if relationship.isOrdered, toMany.isLoaded, !toMany.elements.elementsEqual(wanted.elements, by: ===) {
            willChange(relationship)
            keepFormerState { $0.keepOrder(of: relationship) }
            toMany.reorder(wanted.elements)
        }
        noteChange()
    }

    /// Changes a member's place in an ordered relationship. An index beyond the end means the end.
    final func moveMember(_ member: NSManagedObject, to index: Int, in relationship: Property) {
        fireFault()
        let toMany = loadedToMany(for: relationship)
        guard let current = toMany.index(of: member), current != min(index, toMany.count - 1) else { return }
        willChange(relationship)
        keepFormerState { $0.keepPlace(of: member, in: relationship) }
        toMany.move(member, to: index)
        noteChange()
    }

    /// Asks the member when its side is a to-one, so that a large to-many need not be loaded.
    final func hasMember(_ member: NSManagedObject, in relationship: Property) -> Bool {
        fireFault()
        if !toMany(for: relationship).isLoaded, let inverse = runtime.schema.storedInverse(of: relationship),
            inverse.kind == .toOne, member.has(inverse)
        {
            return member.destination(of: inverse) === self
        }
        return loadedToMany(for: relationship).contains(member) ?? false
    }

    /// The two ends of a link may have been read before and after another writer's save. Going by the older one, an
    /// edit would seem needless and be dropped.
    private func reloadIfEndsDisagree(_ member: NSManagedObject, in relationship: Property) {
        guard state.isStored, member.state.isStored, relationship.isStored, isLive, member.isLive,
            member.graph === graph, let inverse = inverse(of: relationship, on: member), inverse.isStored,
            member.has(inverse), let isListed = loadedMembership(of: member, in: relationship)
        else { return }
        let leadsBack =
            inverse.kind == .toOne
            ? member.destination(of: inverse) === self : member.loadedMembership(of: self, in: inverse)
        guard leadsBack == !isListed else { return }
        if inverse.kind == .toOne { graph?.bringUpToDate(member) } else { member.unloadMembers(of: inverse) }
        unloadMembers(of: relationship)
    }

    /// Nil when only the store could tell.
    private func loadedMembership(of member: NSManagedObject, in relationship: Property) -> Bool? {
        guard case .toMany(let toMany)? = self[attachment: relationship] else { return nil }
        return toMany.contains(member)
    }

    /// Makes a link on both sides, first breaking the links that a to-one side had.
    private func connect(to other: NSManagedObject, by relationship: Property) {
        if relationship.kind == .toOne, let old = destination(of: relationship) {
            disconnect(from: old, by: relationship)
        }
        let inverse = inverse(of: relationship, on: other)
        if let inverse, inverse.kind == .toOne, let rival = other.destination(of: inverse), rival !== self {
            other.setSide(inverse, to: nil)
            if rival.has(relationship) { rival.dropSide(relationship, other) }
        }
        addSide(relationship, other)
        if let inverse { other.addSide(inverse, self) }
    }

    final func disconnect(from other: NSManagedObject, by relationship: Property) {
        dropSide(relationship, other)
        guard let inverse = inverse(of: relationship, on: other) else { return }
        // The other end was read before the link was made, and would keep it in the store.
        if inverse.hasCell, other.destination(of: inverse) !== self { graph?.bringUpToDate(other) }
        other.dropSide(inverse, self)
    }

    private func inverse(of relationship: Property, on other: NSManagedObject) -> Property? {
        guard !state.isAwakening, let inverse = runtime.schema.inverse(of: relationship) else { return nil }
        // An object that is its own partner has only one side to change.
        guard other !== self || inverse !== relationship else { return nil }
        // The inverse may lead to a sub-entity only.
        return runtime.schema.destination(of: inverse).subtree.contains(key.entity) ? inverse : nil
    }

    final func has(_ property: Property) -> Bool { runtime.schema.owner(of: property).subtree.contains(key.entity) }

    private func addSide(_ relationship: Property, _ other: NSManagedObject) {
        guard relationship.kind == .toMany else { return setSide(relationship, to: other) }
        fireFault()
        willChange(relationship)
        keepFormerState { $0.noteAddition(of: other, to: relationship) }
        // A member that comes back goes to the end, which is a change of order and needs the others.
        let isReturning = relationship.isOrdered && toMany(for: relationship).hasEdit(of: other)
        (isReturning ? loadedToMany(for: relationship) : toMany(for: relationship)).add(other)
        noteChange()
    }

    /// Breaks one end of a link alone.
    final func dropSide(_ relationship: Property, _ other: NSManagedObject) {
        guard relationship.kind == .toMany else {
            if destination(of: relationship) === other { setSide(relationship, to: nil) }
            return
        }
        fireFault()
        willChange(relationship)
        keepFormerState { $0.noteRemoval(of: other, from: relationship) }
        (relationship.isOrdered ? loadedToMany(for: relationship) : toMany(for: relationship)).remove(other)
        noteChange()
    }

    /// Sets one end of a link alone.
    final func setSide(_ relationship: Property, to other: NSManagedObject?) {
        fireFault()
        willChange(relationship)
        keepFormerState { $0.keepDestination(of: relationship) }
        if relationship.hasCell {
            prepareCellChange()
            row.setObject(other?.key, at: relationship.slot)
            self[attachment: relationship] = other.map(Attachment.destination)
        } else {
            let box = box(for: relationship)
            if !state.isAwakening { box.beginChange() }
            box.value = other
        }
        noteChange()
    }

    // MARK: Checking what users pass

    final func member(_ value: Any?, of relationship: Property) -> NSManagedObject {
        let schema = runtime.schema
        let destination = schema.destination(of: relationship)
        guard let object = value as? NSManagedObject, object.runtime.schema === schema,
            destination.subtree.contains(object.key.entity)
        else {
            let given = (value as? NSManagedObject).map { "the entity \($0.runtime.entity.name)" }
            fatalError(
                "\(schema.qualifiedName(of: relationship)) takes objects of the entity \(destination.name) in its own "
                    + "model, not of \(given ?? value.map { "the type \(type(of: $0))" } ?? "nil").")
        }
        if let own = graph, let other = object.graph, own !== other {
            fatalError(
                "\(schema.qualifiedName(of: relationship)) cannot link objects of different contexts. "
                    + "Use object(with:) to get the destination in this one.")
        }
        return object
    }

    final func members(in collection: Any?, of relationship: Property) -> [NSManagedObject] {
        switch Constant(collection) {
        case .null: return []
        case .array(let elements), .set(let elements): return elements.map { member($0.publicValue, of: relationship) }
        default:
            fatalError("\(runtime.schema.qualifiedName(of: relationship)) is a to-many relationship, and takes a set.")
        }
    }
}
