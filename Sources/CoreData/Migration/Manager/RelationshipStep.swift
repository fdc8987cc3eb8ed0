import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Makes the links of one relationship of a new object.
///
/// It adds links and takes none away, so the result does not depend on which side of a link is mapped first.
struct RelationshipStep {
    /// More links than this are written as keys, without making their objects.
    private static let objectLimit: Int = 1000

    let property: Property
    /// Whether the expression only asks the manager what has become of some source objects.
    let isLookup: Bool
    /// For a look-up of a plain `$source.name`, that relationship.
    let sourceRelationship: Property?
    /// For a look-up, the mapping that it asks, or nil for all.
    private let mappingName: String?
    /// For a look-up it gives the source objects, and otherwise the destinations.
    private let expression: ValueExpression

    init(_ property: Property, _ tree: ExpressionTree, from entity: Entity?, variables: [String: Constant]) throws {
        let lookup = tree.managerCall.flatMap {
            [.destinations, .relatedDestinations].contains($0.selector) ? $0 : nil
        }
        self.property = property
        isLookup = lookup != nil
        sourceRelationship = lookup?.argument.sourceProperty(of: entity).flatMap { $0.isRelationship ? $0 : nil }
        mappingName = lookup?.selector == .destinations ? lookup?.name : nil
        expression = try ValueExpression(lookup?.argument ?? tree, variables: variables)
    }

    /// - Parameter members: Gives the keys in a source object's relationship.
    func destinations(
        from source: NSManagedObject, for object: NSManagedObject, in run: MappingRun,
        members: (Property, NSManagedObject) throws -> [ObjectKey]
    ) throws -> [ObjectKey] {
        var keys: [ObjectKey]
        if let sourceRelationship, source.has(sourceRelationship) {
            keys = try run.destinationKeys(of: members(sourceRelationship, source), mapping: mappingName)
        } else {
            // The expression may give source objects. Replace each with the objects that were migrated from it.
            keys = try expression.value(source: source, destination: object).managedObjects().flatMap { found in
                if found.graph === run.destination.graph { return !isLookup && found.isLive ? [found.key] : [] }
                return try run.destinationKeys(of: run.source.keys(of: [found]), mapping: mappingName)
                    .filter { mappingName != nil || fits($0, in: run) }
            }
        }
        // One source object may have become objects of several entities.
        if isLookup, mappingName == nil { keys.removeAll { !fits($0, in: run) } }
        guard let mismatched = keys.first(where: { !fits($0, in: run) }) else { return keys }
        let schema = run.destination.schema
        throw ErrorCode.general.error(
            "It is \(schema.kindName(of: property)), and the expression gave an object of "
                + "\(schema.entities[mismatched.entity].name).")
    }

    /// - Parameter mayWait: Whether the links need not show in the objects at once.
    func link(_ object: NSManagedObject, to keys: [ObjectKey], in run: MappingRun, mayWait: Bool) throws {
        guard !keys.isEmpty else { return }
        guard property.kind == .toMany || keys.count == 1 else {
            throw ErrorCode.general.error("It is a to-one relationship, and the expression gave \(keys.count) objects.")
        }
        if mayWait || keys.count > Self.objectLimit, LinkQueue.accepts(property, of: object, to: keys) {
            run.links.add(keys, to: property, of: object.key)
            if !mayWait { try run.checkpoint() }
            return
        }
        let members = try run.destination.loadedObjects(for: keys)
        if property.kind == .toOne {
            object.setDestination(members[0], of: property)
        } else if property.isOrdered {
            object.setMembers(members + object.destinations(of: property), of: property)
        } else {
            for member in members { object.addMember(member, to: property) }
        }
    }

    private func fits(_ key: ObjectKey, in run: MappingRun) -> Bool {
        run.destination.schema.destination(of: property).subtree.contains(key.entity)
    }
}
