import CoreData
import OpenCoreDataTestSupport
import Testing

/// Gives any model three or more valid objects of each entity, with values that differ and links wherever there is room.
struct StoreFiller {
    private let context: NSManagedObjectContext
    private var generator: SeededGenerator = SeededGenerator(seed: 1)
    private var count: Int = 0

    /// Returns the number of objects.
    static func fill(_ url: URL, model: NSManagedObjectModel) throws -> Int {
        let peer = try Peer(url, model: model, OldStore.plain)
        defer { try? peer.close() }
        return try peer.context.performAndWait {
            var filler = StoreFiller(context: peer.context)
            return try filler.fill(model.entities.sorted { $0.name ?? "" < $1.name ?? "" })
        }
    }

    /// More of an entity where others each need one of its objects to themselves.
    private static func counts(for concrete: [NSEntityDescription]) -> [Int] {
        var counts = concrete.map { _ in 3 }
        func kind(_ entity: NSEntityDescription?) -> [Int] {
            concrete.indices.filter { entity.map(concrete[$0].isKindOf) == true }
        }
        for relationship in concrete.flatMap(\.relationshipsByName.values)
        where !relationship.isOptional && relationship.inverseRelationship?.isToMany == false {
            let (owners, members) = (
                kind(relationship.inverseRelationship?.destinationEntity), kind(relationship.destinationEntity)
            )
            let lack = owners.reduce(0) { $0 + counts[$1] } - members.reduce(0) { $0 + counts[$1] }
            if let first = members.first, lack > 0 { counts[first] += lack }
        }
        return counts
    }

    private mutating func fill(_ entities: [NSEntityDescription]) throws -> Int {
        let concrete = entities.filter { !$0.isAbstract }
        var objects: [NSManagedObject] = []
        for (entity, count) in zip(concrete, Self.counts(for: concrete)) {
            let attributes = entity.attributesByName.values.sorted { $0.name < $1.name }
                .filter { !($0 is NSDerivedAttributeDescription) && !($0.isTransient && $0.isOptional) }
            for _ in 0..<count {
                let object = NSManagedObject(entity: entity, insertInto: context)
                for attribute in attributes { object[attribute.name] = try value(for: attribute) }
                objects.append(object)
            }
        }
        try context.obtainPermanentIDs(for: objects)
        var done: Set<ObjectIdentifier> = []
        for entity in entities {
            for (name, relationship) in entity.relationshipsByName.sorted(by: { $0.key < $1.key })
            where entity.superentity?.relationshipsByName[name] == nil {
                guard !done.contains(ObjectIdentifier(relationship)) else { continue }
                done.insert(ObjectIdentifier(relationship.inverseRelationship ?? relationship))
                let destination = try #require(relationship.destinationEntity)
                link(
                    objects.filter { $0.entity.isKindOf(entity: entity) }, relationship,
                    objects.filter { $0.entity.isKindOf(entity: destination) })
            }
        }
        try context.save()
        return objects.count
    }

    private mutating func link(
        _ owners: [NSManagedObject], _ relationship: NSRelationshipDescription, _ members: [NSManagedObject]
    ) {
        guard !owners.isEmpty, !members.isEmpty else { return }
        let inverse = relationship.inverseRelationship
        let (owners, members) = (owners.shuffled(using: &generator), members.shuffled(using: &generator))
        /// One each, but an optional side leaves an object with none, so that another has several.
        func spread(_ position: Int, over side: NSRelationshipDescription?, _ objects: [NSManagedObject])
            -> NSManagedObject
        {
            objects[position % (objects.count - (side?.isOptional == false ? 0 : 1))]
        }
        let pairs: [(NSManagedObject, NSManagedObject)] =
            switch (relationship.isToMany, inverse?.isToMany ?? !relationship.isToMany) {
            case (false, false): Array(zip(owners, members))
            case (false, true): owners.enumerated().map { ($1, spread($0, over: inverse, members)) }
            case (true, false): members.enumerated().map { (spread($0, over: relationship, owners), $1) }
            case (true, true):
                (0..<max(owners.count, members.count)).flatMap { position in
                    [position, position + 1].map { (owners[position % owners.count], members[$0 % members.count]) }
                }
            }
        for (owner, member) in pairs {
            if relationship.isOrdered {
                owner.mutableOrderedSetValue(forKey: relationship.name).add(member)
            } else if relationship.isToMany {
                owner.mutableSetValue(forKey: relationship.name).add(member)
            } else {
                owner[relationship.name] = member
            }
        }
    }

    /// The first that the attribute's rules allow.
    private mutating func value(for attribute: NSAttributeDescription) throws -> Any {
        count += 1
        let numbers = [count, count % 3 + 1, count % 2]
        let candidates: [Any] =
            switch attribute.type {
            case .string: ["é'\(count)", String(repeating: "a", count: count % 3 + 3)]
            case .date: [Date(timeIntervalSinceReferenceDate: 400_000_000.5 + Double(count))]
            case .uuid: [UUID()]
            case .uri: [URL(fileURLWithPath: "/\(count)")]
            case .binaryData where attribute.allowsExternalBinaryDataStorage && count.isMultiple(of: 2):
                [Data(repeating: 0, count: 140_000) + Data("\(count)".utf8)]
            case .binaryData, .transformable: [Data("\0\(count)".utf8)]
            case .boolean: [count.isMultiple(of: 2)]
            case .decimal: numbers.map { Decimal($0) + 0.25 }
            case .double, .float: numbers.map { Double($0) + 0.25 } + [0.5]
            case .integer64: [count << 33 + 1] + numbers
            default: numbers
            }
        let rules = attribute.validationPredicates
        let valid = candidates.first { value in rules.allSatisfy { $0.evaluate(with: value) } }
        return try #require(valid, "No value for \(attribute.name) meets \(rules).")
    }
}
