import CoreData
import Foundation
import OpenCoreDataTestSupport

/// Makes the same random edits to a context and to a `ReferenceGraph`.
final class GraphEditor {
    struct Mismatch: Error, CustomStringConvertible {
        let description: String
    }

    /// Each test runs its seeds once. `COREDATA_TEST_ROUNDS` asks for that many times as many.
    static func seeds(_ count: UInt64) -> Range<UInt64> { 0..<UInt64(Rounds.times(Int(count))) }

    private(set) var context: NSManagedObjectContext
    var random: SeededGenerator
    private(set) var graph: ReferenceGraph = ReferenceGraph()
    private let seed: UInt64
    private var saved: ReferenceGraph = ReferenceGraph()
    private var ids: [Int: NSManagedObjectID] = [:]
    private var held: [NSManagedObject] = []
    private var counter: Int = 0
    private var steps: [String] = []

    init(seed: UInt64, context: NSManagedObjectContext) {
        self.seed = seed
        self.context = context
        random = SeededGenerator(seed: seed)
    }

    func mismatch(_ cause: String) -> Mismatch {
        Mismatch(description: "Seed \(seed): \(cause)\nLast steps: \(steps.suffix(25).joined(separator: "; "))")
    }

    func object(_ serial: Int) throws -> NSManagedObject {
        guard let id = ids[serial] else { throw mismatch("\(serial) has no ID") }
        let object = context.object(with: id)
        held.append(object)
        return object
    }

    func pick(_ entity: String) -> Int? { graph.serials(of: entity).randomElement(using: &random) }

    func populate(objects: Int, links: Int) throws {
        for index in 0..<objects { try insert(GraphModel.entities[index % GraphModel.entities.count]) }
        for _ in 0..<links { try relink(removing: false) }
    }

    // MARK: Edits

    /// One edit, of an object of the given hierarchy if there is one.
    func edit(only root: String? = nil) throws {
        try makeEdit(only: root)
        try checkInvariants(of: context)
    }

    private func checkInvariants(of context: NSManagedObjectContext) throws {
        do { try context.graph.checkInvariants() } catch { throw mismatch(error.localizedDescription) }
    }

    private func makeEdit(only root: String?) throws {
        let entity = root ?? random.pick(GraphModel.entities)
        guard let serial = pick(entity), random.chance(0.88) else { return try insert(entity) }
        switch random.below(12) {
        case 0: try delete(serial)
        case 1...4: try change(random.pick(GraphModel.attributes(of: entity)), of: serial)
        default: try relink(from: root, removing: true)
        }
    }

    private func insert(_ entity: String) throws {
        let (serial, object) = (next(), NSEntityDescription.insertNewObject(forEntityName: entity, into: context))
        steps.append("insert \(entity) \(serial)")
        object.setValue(serial, forKey: "serial")
        ids[serial] = object.objectID
        graph.nodes[serial] = ReferenceGraph.Node(entity: entity)
        for attribute in GraphModel.attributes(of: entity) { try change(attribute, of: serial, isLogged: false) }
    }

    private func change(_ attribute: GraphModel.Attribute, of serial: Int, isLogged: Bool = true) throws {
        let value = random.chance(0.2) ? .null : random.pick(attribute.values)
        if isLogged { steps.append("\(serial).\(attribute.name) = \(value)") }
        try object(serial).setValue(attribute.publicValue(value), forKey: attribute.name)
        graph.nodes[serial]?.values[attribute.name] = value
    }

    private func relink(from root: String? = nil, removing: Bool) throws {
        let relationship = random.pick(root.map(GraphModel.relationships) ?? GraphModel.relationships)
        guard let serial = pick(relationship.owner), let other = pick(relationship.destination) else { return }
        let (owner, name) = (try object(serial), relationship.name)
        var members = graph.links(serial, name)
        let old = removing && random.chance(0.35) ? members.randomElement(using: &random) : nil
        if relationship.shape == .one {
            members = old == nil ? [other] : []
            try owner.setValue(members.first.map(object), forKey: name)
        } else if removing, random.chance(0.25) {
            members = (members.filter { $0 != other && $0 != old } + [other]).shuffled(using: &random)
            let objects = try members.map(object)
            owner.setValue(
                relationship.shape == .list ? NSOrderedSet(array: objects) : NSSet(array: objects), forKey: name)
        } else if let old {
            members.removeAll { $0 == old }
            if relationship.shape == .list {
                try owner.mutableOrderedSetValue(forKey: name).remove(object(old))
            } else {
                try owner.mutableSetValue(forKey: name).remove(object(old))
            }
        } else if relationship.shape == .list, relationship.inverse != nil, !members.contains(other), random.chance(0.5)
        {
            let index = random.below(members.count + 1)
            members.insert(other, at: index)
            try owner.mutableOrderedSetValue(forKey: name).insert(object(other), at: index)
        } else {
            if !members.contains(other) { members.append(other) }
            try owner.mutableSetValue(forKey: name).add(object(other))
        }
        steps.append("\(serial).\(name) = \(members)")
        try setLinks(serial, relationship, members)
    }

    /// Apple's layout keeps a to-many without an inverse in a column of the member, which can name only one owner.
    private func setLinks(_ serial: Int, _ relationship: GraphModel.Relationship, _ members: [Int]) throws {
        graph.setLinks(serial, relationship, members)
        guard relationship.inverseName == nil, relationship.shape != .one else { return }
        for rival in graph.serials(of: relationship.owner) where rival != serial {
            for member in graph.links(rival, relationship.name) where members.contains(member) {
                try object(rival).mutableSetValue(forKey: relationship.name).remove(object(member))
                graph.unlink(rival, relationship, member)
            }
        }
    }

    private func delete(_ serial: Int) throws {
        let doomed = graph.cascade(from: serial)
        steps.append("delete \(serial), and so \(doomed.sorted())")
        // Nothing clears a to-one that has no inverse, so an app has to.
        for shelf in graph.serials(of: "Shelf") where graph.links(shelf, "favorite").contains(where: doomed.contains) {
            try object(shelf).setValue(nil, forKey: "favorite")
        }
        try context.delete(object(serial))
        context.processPendingChanges()
        graph.remove(doomed)
    }

    // MARK: The context's own operations

    func save() throws {
        steps.append("save")
        try identify(graph.nodes.keys.sorted()) { _ in try context.saveThrough() }
        saved = graph
    }

    func saveIntoParent() throws {
        steps.append("save into the parent")
        try context.save()
        saved = graph
    }

    /// Makes the body's edits in another context, which must see the same graph.
    func inContext(_ other: NSManagedObjectContext, _ body: () throws -> Void) rethrows {
        let own = (context, held)
        steps.append("in another context")
        context = other
        defer { (context, held) = own }
        try other.performAndWait(body)
        steps.append("back")
    }

    func obtainPermanentID() throws {
        guard let serial = graph.nodes.filter({ $0.value.key == nil }).keys.sorted().randomElement(using: &random)
        else { return }
        steps.append("permanent ID for \(serial)")
        try identify([serial], by: context.obtainPermanentIDs)
    }

    func discardChanges(byReset: Bool) {
        steps.append(byReset ? "reset" : "rollback")
        if byReset { context.reset() } else { context.rollback() }
        graph = saved
    }

    /// For a step that the context took by itself.
    func expect(_ graph: ReferenceGraph, after step: String) {
        steps.append(step)
        self.graph = graph
    }

    func refresh(mergeChanges: Bool) throws {
        guard let serial = pick(random.pick(GraphModel.entities)) else { return }
        steps.append("refresh \(serial), merging: \(mergeChanges)")
        try context.refresh(object(serial), mergeChanges: mergeChanges)
        guard !mergeChanges, let node = saved.nodes[serial] else { return }
        graph.nodes[serial]?.values = node.values
        for relationship in GraphModel.relationships(of: node.entity) {
            try setLinks(serial, relationship, saved.links(serial, relationship.name).filter(graph.nodes.keys.contains))
        }
    }

    /// Lets go of the objects, so that the unchanged ones have to be loaded again.
    func dropReferences() {
        steps.append("drop references")
        if random.chance(0.7) { context.refreshAllObjects() }
        context.processPendingChanges()
        held = []
    }

    private func identify(_ serials: [Int], by operation: ([NSManagedObject]) throws -> Void) throws {
        let waiting = serials.filter { graph.nodes[$0]?.key == nil }
        let objects = try waiting.map(object)
        do {
            try operation(objects)
        } catch {
            throw mismatch("\(error)")
        }
        for (serial, object) in zip(waiting, objects) {
            ids[serial] = object.objectID
            graph.nodes[serial]?.key = next()
        }
    }

    private func next() -> Int {
        counter += 1
        return counter
    }

    // MARK: Comparing

    func verify(_ object: NSManagedObject) throws {
        let serial = object.graphSerial
        guard let node = graph.nodes[serial], node.entity == object.entity.name,
            ids[serial].map({ isID($0, of: object) }) == true
        else {
            throw mismatch("\(object.objectID), with the serial \(serial), should not exist")
        }
        for attribute in GraphModel.attributes(of: node.entity) {
            let expected = Constant(attribute.publicValue(node.values[attribute.name] ?? .null))
            let actual = Constant(object.value(forKey: attribute.name))
            guard actual == expected else {
                throw mismatch("\(serial).\(attribute.name) is \(actual), not \(expected)")
            }
        }
        for relationship in GraphModel.relationships(of: node.entity) {
            // Without an inverse, a deleted member stays until the save.
            let actual = object.graphDestinations(relationship.name)
                .filter { relationship.inverseName != nil || !$0.isDeleted }.map(\.graphSerial)
            let expected = graph.links(serial, relationship.name)
            guard relationship.shape == .list ? actual == expected : actual.sorted() == expected.sorted() else {
                throw mismatch("\(serial).\(relationship.name) is \(actual), not \(expected)")
            }
        }
    }

    /// An ancestor may have saved the object since its temporary ID was noted.
    private func isID(_ id: NSManagedObjectID, of object: NSManagedObject) -> Bool {
        id == object.objectID || (id.isTemporaryID && object.managedObjectContext?.registeredObject(for: id) === object)
    }

    /// For when the graph cannot be predicted.
    func verifyInverses() throws {
        for object in try allObjects(in: context) {
            for relationship in GraphModel.relationships(of: object.entity.name ?? "") {
                guard let inverse = relationship.inverseName else { continue }
                for other in object.graphDestinations(relationship.name)
                where other.isDeleted || !other.graphDestinations(inverse).contains(object) {
                    throw mismatch("\(other.graphSerial).\(inverse) does not lead back to \(object.graphSerial)")
                }
            }
        }
    }

    private func allObjects(in context: NSManagedObjectContext) throws -> [NSManagedObject] {
        try GraphModel.roots.flatMap { try context.fetch(NSFetchRequest<NSManagedObject>(entityName: $0)) }
    }

    func verifyAll(in context: NSManagedObjectContext) throws {
        try checkInvariants(of: context)
        let objects = try allObjects(in: context)
        let (actual, expected) = (objects.map(\.graphSerial).sorted(), graph.nodes.keys.sorted())
        guard actual == expected else { throw mismatch("the objects are \(actual), not \(expected)") }
        try objects.forEach(verify)
    }
}
