import OpenCoreDataSchema
import OpenCoreDataStorage

/// Carries a child's changes into its parent, where they become unsaved changes like any others.
///
/// It goes through the ordinary setters. So inverses agree even when the parent has moved on since the child read it,
/// and the parent's undo manager sees the step.
struct ChildSave {
    private typealias Pair = (source: NSManagedObject, twin: NSManagedObject)

    private let child: NSManagedObjectContext
    private let parent: NSManagedObjectContext

    init(from child: NSManagedObjectContext, into parent: NSManagedObjectContext) {
        self.child = child
        self.parent = parent
    }

    /// - Returns: The keys of returning objects that got permanent ones while the child had them deleted.
    /// - Throws: `SaveConflict.versions` for edited objects that the parent no longer has. It is then unchanged.
    func run() throws -> KeyAssignment {
        let sources =
            child.pending.changed.filter { $0.isLive || ($0.flags.contains(.stored) && !$0.isInaccessible) }
            + child.pending.merelyWatched.filter { !$0.hasChanges }
        let found = try existingTwins(of: sources)
        let lost = zip(sources, found).filter { source, twin in
            twin?.isLive != true && source.isLive && !source.isInserted
                && (source.hasChangesToWrite || child.pending.watched.contains(source))
        }
        guard lost.isEmpty else { throw SaveConflict.versions(lost.map(\.0.key)) }

        var keys = KeyAssignment()
        let pairs = zip(sources, found).compactMap { source, twin -> Pair? in
            guard source.isInserted else { return twin.flatMap { $0.isLive ? (source, $0) : nil } }
            guard let twin else { return (source, insertTwin(of: source)) }
            parent.insertObject(twin)
            if source.key.isTemporary, twin.key != source.key { keys.assign(twin.key, to: source.key) }
            return (source, twin)
        }
        for pair in pairs { copyAttributes(pair) }
        for pair in pairs { copyMembers(pair) }
        for pair in pairs { copyDestinations(pair) }
        for pair in pairs { copyOrders(pair) }
        for (source, twin) in pairs where source.isDeleted { parent.withdraw(twin) }
        for (source, twin) in pairs where child.pending.watched.contains(source) { parent.detectConflicts(for: twin) }
        return keys
    }

    // MARK: Finding the parent's objects

    private func key(of source: NSManagedObject) -> ObjectKey { child.pending.reservedKeys[source.key] }

    /// For each object, the parent's with its row, or nil when there is none.
    private func existingTwins(of sources: [NSManagedObject]) throws -> [NSManagedObject?] {
        let reader = try parent.reader()
        let unloaded = sources.map(key).filter { parent.registeredObject(for: $0)?.flags.contains(.hasRow) != true }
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
            guard let twin = parent.registeredObject(for: key(of: source)) else { return nil }
            if twin.row.version < source.row.version, !twin.hasChanges {
                parent.refresh(twin, mergeChanges: true)
                twin.fireFault()
            }
            return twin.flags.contains(.hasRow) && !twin.isInaccessible ? twin : nil
        }
    }

    /// `awakeFromInsert` has run in the child, and what it did is among the changes.
    private func insertTwin(of source: NSManagedObject) -> NSManagedObject {
        let key = key(of: source)
        // The parent may have been asked for the ID before it had the object.
        if let standIn = parent.registeredObject(for: key), standIn.isInaccessible { parent.unregister([standIn]) }
        let twin = parent.object(for: key)
        twin.flags.subtract([.fault, .aging, .stored, .announced])
        if key.isTemporary { twin.runtime.identityLock.withLock { _ in twin.origin = source.origin } }
        twin.attach(source.row)
        twin.row.key = key
        for cell in twin.runtime.entity.cells where cell.kind == .toOne { twin.row.setNull(at: cell.slot) }
        parent.markInserted(twin)
        return twin
    }

    /// Nil for an object that the parent does not have, or has deleted.
    private func twin(of source: NSManagedObject) -> NSManagedObject? {
        guard source.isLive || source.flags.contains(.stored) else { return nil }
        let twin = parent.object(for: key(of: source))
        if twin.key.isTemporary, !twin.flags.contains(.hasRow), (try? parent.load(twin)) != true { return nil }
        return twin.isLive ? twin : nil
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
        let (source, twin) = pair
        guard source.isLive else { return }
        twin.fireFreshFault()
        for attribute in changedCells(of: source) where attribute.kind == .attribute {
            guard twin[attachment: attribute] != nil || !twin.row.hasSameCell(at: attribute.slot, as: source.row) else {
                continue
            }
            twin.setCell(source.row[attribute.slot], of: attribute)
        }
        for attribute in changedTransients(of: source) where attribute.kind == .attribute {
            twin.setAttribute(attribute, to: source.box(for: attribute).value, isTracked: true)
        }
    }

    /// A deleted object's links count too: its delete rules must not reach what the child took out of them first.
    private func copyMembers(_ pair: Pair) {
        for (relationship, toMany) in changedToManys(of: pair.source) {
            if pair.source.isInserted {
                pair.twin.setMembers(toMany.elements.compactMap(twin), of: relationship)
                continue
            }
            for member in toMany.removed.elements.compactMap(twin) {
                pair.twin.removeMember(member, from: relationship)
            }
            for member in toMany.added.elements.compactMap(twin) { pair.twin.addMember(member, to: relationship) }
        }
    }

    private func copyDestinations(_ pair: Pair) {
        for relationship in changedCells(of: pair.source) + changedTransients(of: pair.source)
        where relationship.kind == .toOne {
            let destination = pair.source.destination(of: relationship).flatMap(twin)
            if pair.twin.destination(of: relationship) !== destination {
                pair.twin.setDestination(destination, of: relationship)
            }
        }
    }

    /// As in a store, a new order goes before the members that the child did not know, and additions after them.
    private func copyOrders(_ pair: Pair) {
        for (relationship, toMany) in changedToManys(of: pair.source) where relationship.isOrdered {
            let newOrder = toMany.newOrder
            let wanted = (newOrder ?? toMany.added.elements).compactMap(twin)
            let appended = pair.twin.toMany(for: relationship).added.elements.suffix(wanted.count)
            guard newOrder != nil || !appended.elementsEqual(wanted, by: ===) else { continue }
            var others = MemberList(pair.twin.destinations(of: relationship))
            let known = wanted.filter { others.remove($0) }
            pair.twin.setMembers(newOrder == nil ? others.elements + known : known + others.elements, of: relationship)
        }
    }
}
