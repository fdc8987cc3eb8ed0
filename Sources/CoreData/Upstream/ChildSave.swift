import OpenCoreDataSchema
import OpenCoreDataStorage

/// Carries a child's changes into its parent, where they become unsaved changes like any others.
///
/// It goes through the ordinary setters. So inverses agree even when the parent has moved on since the child read it,
/// and the parent's undo manager sees the step.
struct ChildSave {
    /// The child's object, and its counterpart in the parent.
    private typealias Pair = (source: NSManagedObject, target: NSManagedObject)

    private let changes: PendingChanges
    private let parent: ObjectGraph

    init(_ changes: PendingChanges, into parent: ObjectGraph) {
        self.changes = changes
        self.parent = parent
    }

    /// - Returns: The permanent keys of objects whose deletion the child has undone, if they got those meanwhile.
    /// - Throws: `SaveConflict.versions` for edited objects that the parent no longer has. It is then unchanged.
    func run() throws -> KeyAssignment {
        let sources =
            changes.changed.filter { $0.isLive || ($0.state.isStored && !$0.isInaccessible) }
            + changes.lockedOnly.filter { !$0.hasChanges }
        let found = try existingCounterparts(of: sources)
        let lost = zip(sources, found).filter { source, target in
            target?.isLive != true && source.isLive && !source.isInserted
                && (source.hasChangesToWrite || changes.locked.contains(source))
        }
        guard lost.isEmpty else { throw SaveConflict.versions(lost.map(\.0.key)) }

        var keys = KeyAssignment()
        let pairs = zip(sources, found).compactMap { source, target -> Pair? in
            guard source.isInserted else { return target.flatMap { $0.isLive ? (source, $0) : nil } }
            guard let target else { return (source, insertCounterpart(of: source)) }
            parent.insert(target)
            if source.key.isTemporary, target.key != source.key { keys.assign(target.key, to: source.key) }
            return (source, target)
        }
        for pair in pairs { copyAttributes(pair) }
        for pair in pairs { copyMembers(pair) }
        for pair in pairs { copyDestinations(pair) }
        for pair in pairs { copyOrders(pair) }
        for (source, target) in pairs where source.isDeleted { parent.deleteWithoutCallback(target) }
        for (source, target) in pairs where changes.locked.contains(source) {
            parent.hooks?.detectConflicts(for: target)
        }
        return keys
    }

    // MARK: Finding the parent's objects

    private func key(of source: NSManagedObject) -> ObjectKey { changes.reservedKeys[source.key] }

    /// For each object, the parent's with its row, or nil when there is none.
    private func existingCounterparts(of sources: [NSManagedObject]) throws -> [NSManagedObject?] {
        let reader = try parent.upstream.reader()
        let unloaded = sources.map(key).filter { parent.registeredObject(for: $0)?.state.hasRow != true }
        var rows: [ObjectKey: Row] = [:]
        for keys in Dictionary(grouping: unloaded, by: { reader.schema.entities[$0.entity].root }).values {
            for row in try parent.rows(for: keys, in: reader) { rows[reader.schema.identity(of: row.key)] = row }
        }
        return sources.map { source in
            if let row = rows[reader.schema.identity(of: key(of: source))] {
                // The parent starts from what the child read, so that its save notices another writer's since.
                let read = source.snapshot ?? source.row
                return parent.object(for: !source.isInserted && read.version < row.version ? read : row)
            }
            guard let target = parent.registeredObject(for: key(of: source)) else { return nil }
            if target.row.version < source.row.version, !target.hasChanges {
                parent.hooks?.refresh(target, mergeChanges: true)
                target.fireFault()
            }
            return target.state.hasRow && !target.isInaccessible ? target : nil
        }
    }

    /// `awakeFromInsert` has run in the child, and what it did is among the changes.
    private func insertCounterpart(of source: NSManagedObject) -> NSManagedObject {
        let key = key(of: source)
        // The parent may have been asked for the ID before it had the object.
        if let placeholder = parent.registeredObject(for: key), placeholder.isInaccessible {
            parent.unregister([placeholder])
        }
        let target = parent.object(for: key)
        target.state.didArriveFromChild()
        if key.isTemporary { target.runtime.identityLock.withLock { _ in target.origin = source.origin } }
        target.attach(source.row)
        target.row.key = key
        for cell in target.runtime.entity.cells where cell.kind == .toOne { target.row.setNull(at: cell.slot) }
        parent.markInserted(target)
        return target
    }

    /// Nil for an object that the parent does not have, or has deleted.
    private func counterpart(of source: NSManagedObject) -> NSManagedObject? {
        guard source.isLive || source.state.isStored else { return nil }
        let target = parent.object(for: key(of: source))
        if target.key.isTemporary, !target.state.hasRow, (try? parent.load(target)) != true { return nil }
        return target.isLive ? target : nil
    }

    // MARK: Copying

    private func changedCells(of source: NSManagedObject) -> [Property] {
        let cells = source.runtime.entity.cells
        return source.isInserted ? cells : source.snapshot.map(source.row.changedSlots)?.map { cells[$0] } ?? []
    }

    private func changedTransients(of source: NSManagedObject) -> [Property] {
        source.runtime.entity.properties.filter { property in
            guard property.isTransient, case .box(let box)? = source[attachment: property] else { return false }
            return box.isChanged || source.isInserted
        }
    }

    private func changedToManys(of source: NSManagedObject) -> [(Property, ToMany)] {
        source.runtime.entity.relationships.filter { $0.kind == .toMany }.compactMap { relationship in
            if source.isInserted { return (relationship, source.toMany(for: relationship)) }
            guard case .toMany(let toMany)? = source[attachment: relationship], toMany.isChanged else { return nil }
            return (relationship, toMany)
        }
    }

    private func copyAttributes(_ pair: Pair) {
        let (source, target) = pair
        guard source.isLive else { return }
        target.fireFreshFault()
        for attribute in changedCells(of: source) where attribute.kind == .attribute {
            guard target[attachment: attribute] != nil || !target.row.hasSameCell(at: attribute.slot, as: source.row)
            else {
                continue
            }
            target.setCell(source.row[attribute.slot], of: attribute)
        }
        for attribute in changedTransients(of: source) where attribute.kind == .attribute {
            target.setAttribute(attribute, to: source.box(for: attribute).value, isTracked: true)
        }
    }

    /// A deleted object's links count too: its delete rules must not reach what the child took out of them first.
    private func copyMembers(_ pair: Pair) {
        for (relationship, toMany) in changedToManys(of: pair.source) {
            if pair.source.isInserted {
                pair.target.setMembers(toMany.elements.compactMap(counterpart), of: relationship)
                continue
            }
            for member in toMany.removals.compactMap(counterpart) {
                pair.target.removeMember(member, from: relationship)
            }
            for member in toMany.additions.compactMap(counterpart) { pair.target.addMember(member, to: relationship) }
        }
    }

    private func copyDestinations(_ pair: Pair) {
        for relationship in changedCells(of: pair.source) + changedTransients(of: pair.source)
        where relationship.kind == .toOne {
            let destination = pair.source.destination(of: relationship).flatMap(counterpart)
            if pair.target.destination(of: relationship) !== destination {
                pair.target.setDestination(destination, of: relationship)
            }
        }
    }

    /// As in a store, a new order goes before the members that the child did not know, and additions after them.
    private func copyOrders(_ pair: Pair) {
        for (relationship, toMany) in changedToManys(of: pair.source) where relationship.isOrdered {
            let newOrder = toMany.newOrder
            let wanted = (newOrder ?? toMany.additions).compactMap(counterpart)
            let appended = pair.target.toMany(for: relationship).additions.suffix(wanted.count)
            guard newOrder != nil || !appended.elementsEqual(wanted, by: ===) else { continue }
            var others = MemberList(pair.target.destinations(of: relationship))
            let known = wanted.filter { others.remove($0) }
            pair.target.setMembers(
                newOrder == nil ? others.elements + known : known + others.elements, of: relationship)
        }
    }
}
