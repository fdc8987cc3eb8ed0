import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Objects that would share the values of a uniqueness constraint.
open class NSConstraintConflict: NSObject {
    /// The stored object that has the values already, if there is one.
    open private(set) var databaseObject: NSManagedObject?
    /// The context's objects that were given them.
    open private(set) var conflictingObjects: [NSManagedObject]

    /// The saved values of `databaseObject`: its attributes and to-one IDs, with `NSNull` for nil.
    open private(set) lazy var databaseSnapshot: [String: Any]? = databaseRow.flatMap {
        databaseObject?.snapshot(of: $0)
    }
    /// The values that each of `conflictingObjects` had when the conflict was found.
    open private(set) lazy var conflictingSnapshots: [[AnyHashable: Any]] = zip(conflictingObjects, rows).map {
        $0.snapshot(of: $1)
    }
    /// The values that clash, by property name.
    open private(set) lazy var constraintValues: [String: Any] =
        rows.first.flatMap { conflictingObjects.first?.snapshot(of: $0, properties: properties) } ?? [:]
    /// The names of the constraint's properties.
    open private(set) var constraint: [String]

    private let properties: [Property]
    // The snapshots are made when they are asked for, by which time the objects may have changed.
    private let databaseRow: Row?
    private let rows: [Row]

    /// Describes a conflict, as a custom store or a test does. A save makes its own.
    public init(
        constraint: [String], database databaseObject: NSManagedObject?, databaseSnapshot: [AnyHashable: Any]?,
        conflicting conflictingObjects: [NSManagedObject], conflictingSnapshots: [Any]
    ) {
        self.constraint = constraint
        self.databaseObject = databaseObject
        self.conflictingObjects = conflictingObjects
        let first = conflictingObjects.first
        first?.fireFault()
        properties = constraint.compactMap { first?.runtime.entity.property(named: $0) }
        databaseRow = nil
        rows = conflictingObjects.map(\.row)
        super.init()
        self.databaseSnapshot = databaseSnapshot as? [String: Any]
        self.conflictingSnapshots = conflictingSnapshots.map { $0 as? [AnyHashable: Any] ?? [:] }
    }

    /// A conflict between no objects.
    public override convenience init() {
        self.init(constraint: [], database: nil, databaseSnapshot: nil, conflicting: [], conflictingSnapshots: [])
    }

    private init(_ properties: [Property], holder: NSManagedObject?, claimants: [NSManagedObject]) {
        self.properties = properties
        constraint = properties.map(\.name)
        databaseObject = holder
        conflictingObjects = claimants
        databaseRow = holder.map { $0.snapshot ?? $0.row }
        rows = claimants.map(\.row)
    }

    /// Names the entity and the constraint, and shows no values.
    open override var description: String { "<NSConstraintConflict on \(subject)>" }

    private var subject: String {
        "\(conflictingObjects.first?.runtime.entity.name ?? "no entity") would have the same \(constraint.joined(separator: " and "))"
    }

    static func error(_ conflicts: [NSConstraintConflict]) -> NSError {
        ErrorCode.constraintConflict.error(
            "Two objects of \(conflicts.first?.subject ?? "an entity would have the same values"), which must be unique.",
            conflicts: conflicts, objects: conflicts.flatMap(\.conflictingObjects))
    }

    // MARK: Finding

    /// The conflicts on one constraint between the context's changed objects and their stores, by one statement each.
    static func all(on properties: [Property], of entity: Entity, in graph: ObjectGraph) throws
        -> [NSConstraintConflict]
    {
        // A constraint binds within one store, and a custom store keeps its own.
        let stores = try graph.requiredStores()
        let finder = StoreFinder(graph, stores: stores)
        func values(_ row: Row) -> [Value] {
            properties.map { row[$0.slot] } + [.integer(Int64(finder.tag(of: row.key)))]
        }
        let changed = graph.pending.changed.filter {
            $0.isLive && entity.subtree.contains($0.key.entity) && !values($0.row).contains(where: \.isNull)
                && stores[tag: finder.tag(of: $0.key)]?.store.backing != nil
        }
        var holders: [[Value]: NSManagedObject] = [:]
        let tests = properties.map { property -> Condition in
            let operand: Operand =
                property.isRelationship ? .object(Path(hops: [property])) : .attribute(Path(), property)
            return .member(operand, Set(changed.map { $0.row[property.slot] }), [])
        }
        var query = Query(entity: entity, condition: .and(tests))
        query.tags = Set(changed.map { finder.tag(of: $0.key) })
        for row in try graph.upstream.reader().rows(matching: query) {
            let object = graph.object(for: row)
            // A changed object holds its stored values only while it keeps them.
            if !object.hasChanges || (object.isLive && values(object.row) == values(row)) {
                holders[values(row)] = object
            }
        }
        var groups = Dictionary(grouping: changed) { values($0.row) }
        return changed.compactMap { object in
            guard let group = groups.removeValue(forKey: values(object.row)) else { return nil }
            let holder = holders[values(object.row)]
            let claimants = group.filter { $0 !== holder }
            let isConflict = claimants.count > (holder == nil ? 1 : 0)
            return isConflict ? NSConstraintConflict(properties, holder: holder, claimants: claimants) : nil
        }
    }

    // MARK: Resolving

    /// One object is left of each conflict: the stored one if there is one. It takes over the others' links.
    static func resolve(_ conflicts: [NSConstraintConflict], by policy: NSMergePolicyType) throws {
        var survivors: [ObjectIdentifier: NSManagedObject] = [:]
        var losers: [NSManagedObject] = []
        // Objects of different entities cannot become one without losing properties.
        let mixed = conflicts.filter {
            Set((($0.databaseObject.map { [$0] } ?? []) + $0.conflictingObjects).map(\.key.entity)).count > 1
        }
        guard mixed.isEmpty else { throw error(mixed) }
        for conflict in conflicts {
            let claimants = conflict.conflictingObjects.filter(\.isLive)
            guard
                let survivor = conflict.databaseObject ?? claimants.first(where: { !$0.isInserted }) ?? claimants.first,
                survivor.isLive, let graph = survivor.graph
            else { continue }
            // The holder may have been read before another writer gave it these values.
            if conflict.databaseObject != nil { graph.hooks?.refresh(survivor, mergeChanges: true) }
            for loser in claimants where loser !== survivor {
                if policy.prefersStore, !loser.isInserted {
                    conflict.takeBackClaim(of: loser, wholly: policy == .rollbackMergePolicyType)
                } else {
                    survivor.absorb(
                        loser, takingValues: !policy.prefersStore, wholly: policy == .overwriteMergePolicyType)
                    survivors[ObjectIdentifier(loser)] = survivor
                    losers.append(loser)
                    loser.didMerge(into: survivor)
                    graph.pending.resolved.duplicates.append((loser, survivor))
                }
            }
        }
        guard let graph = losers.first?.graph else { return }
        // A duplicate whose value could not be read has passed on nil, and deleting it would hide that.
        try graph.checkCanSave()
        for object in graph.pending.changed where object.isLive { object.redirectOneWayLinks(to: survivors) }
        for loser in losers { graph.hooks?.delete(loser) }
    }

    /// A stored object that loses is kept, without the change that made the conflict.
    private func takeBackClaim(of object: NSManagedObject, wholly: Bool) {
        if wholly { return object.graph?.hooks?.refresh(object, mergeChanges: false) ?? () }
        for property in properties {
            object.setValue(object.committedValue(of: property), of: property, isTracked: true)
        }
    }
}

extension NSManagedObject {
    /// Takes over a duplicate's links, and its attributes if asked. `wholly` also drops the links that it lacks.
    fileprivate func absorb(_ other: NSManagedObject, takingValues: Bool, wholly: Bool) {
        fireFault()
        for property in runtime.entity.properties where property.isStored {
            switch property.kind {
            case .attribute where takingValues && property.attribute?.derivation == nil:
                setValue(other.value(of: property), of: property, isTracked: true)
            case .toOne:
                let theirs = other.destination(of: property)
                let isTaken = wholly || (theirs != nil && (takingValues || destination(of: property) == nil))
                // What only the duplicate owns goes with it. Anything else must not.
                let isOwned =
                    runtime.schema.inverse(of: property)?.kind == .toOne
                    && property.relationship?.deleteRule == .cascade
                if isTaken || !isOwned { other.setDestination(nil, of: property) }
                if isTaken { setDestination(theirs === other ? self : theirs, of: property) }
            case .toMany:
                let theirs = other.destinations(of: property).map { $0 === other ? self : $0 }
                other.setMembers([], of: property)
                if wholly {
                    setMembers(theirs, of: property)
                } else {
                    for member in theirs { addMember(member, to: property) }
                }
            default:
                break
            }
        }
    }

    /// No inverse leads from a duplicate to the objects that refer to it by these relationships.
    final func redirectOneWayLinks(to survivors: [ObjectIdentifier: NSManagedObject]) {
        for relationship in runtime.entity.relationships where relationship.inverse == nil {
            switch self[attachment: relationship] {
            case .destination(let old):
                if let new = survivors[ObjectIdentifier(old)] { setDestination(new, of: relationship) }
            case .toMany(let toMany) where toMany.elements.contains(where: { survivors[ObjectIdentifier($0)] != nil }):
                setMembers(toMany.elements.map { survivors[ObjectIdentifier($0)] ?? $0 }, of: relationship)
            default:
                break
            }
        }
    }
}
