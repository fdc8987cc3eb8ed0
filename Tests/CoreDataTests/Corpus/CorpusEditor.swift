import CoreData

/// Edits a store of any model. Each kind of edit is tried in one place after another, until validation lets one be saved.
struct CorpusEditor {
    let context: NSManagedObjectContext
    /// The first contents, with each changed object as the context had it just before its save.
    var expected: [URL: CorpusStore.Record]
    var valueCount: Int = 0

    var hasRelationships: Bool { entities.contains { !relationships(of: $0).isEmpty } }

    private var entities: [NSEntityDescription] {
        (context.persistentStoreCoordinator?.managedObjectModel.entities ?? []).filter { !$0.isAbstract }
            .sorted { $0.name ?? "" < $1.name ?? "" }
    }

    /// Two linked objects of every entity, so that an empty store has something to edit; failing that, of one entity.
    mutating func insert() throws -> Bool {
        for group in [entities] + entities.map({ [$0] }) {
            for _ in 0..<2 {
                let objects = group.map { NSManagedObject(entity: $0, insertInto: context) }
                for object in objects {
                    for attribute in attributes(of: object.entity)
                    where attribute.defaultValue == nil || isUnique(attribute) {
                        object.setValue(newValue(for: attribute, unlike: nil), forKey: attribute.name)
                    }
                    for relationship in relationships(of: object.entity) {
                        let kind = try relationship.destinationEntity.map(candidates) ?? []
                        let others = (kind.filter(objects.contains) + kind).filter { $0 !== object }
                        if let other = others.first { try link(object, relationship, other) }
                    }
                }
            }
            if try save() { return true }
        }
        return false
    }

    mutating func changeAttribute() throws -> Bool {
        for object in try entities.flatMap(candidates) {
            for attribute in attributes(of: object.entity) {
                let value = newValue(for: attribute, unlike: object.value(forKey: attribute.name))
                object.setValue(value, forKey: attribute.name)
                guard try save() else { continue }
                expected[object.objectID.uriRepresentation()]?.attributes[attribute.name] = Constant(value)
                return true
            }
        }
        return false
    }

    mutating func relink() throws -> Bool {
        for object in try entities.flatMap(candidates) {
            for relationship in relationships(of: object.entity) {
                for other in try relationship.destinationEntity.map(candidates) ?? [] where other !== object {
                    // An exchange keeps the counts that validation may ask for.
                    let inverse = relationship.inverseRelationship
                    let former = relationship.isToMany ? nil : object.graphDestinations(relationship.name).first
                    let displaced = inverse.flatMap { other.graphDestinations($0.name).first }
                    try link(object, relationship, other)
                    if let former, let displaced { try link(displaced, relationship, former) }
                    if object.hasPersistentChangedValues, try save() { return true }
                    context.rollback()
                }
            }
        }
        return false
    }

    mutating func delete() throws -> Bool {
        for object in try entities.flatMap(candidates) {
            context.delete(object)
            if try save() { return true }
        }
        return false
    }

    /// False, with the changes dropped, when they are not valid.
    private mutating func save() throws -> Bool {
        context.processPendingChanges()
        try context.obtainPermanentIDs(for: Array(context.insertedObjects))
        let changed = context.insertedObjects.union(context.updatedObjects)
            .map { ($0.objectID.uriRepresentation(), CorpusStore.Record($0)) }
        let deleted = Set(context.deletedObjects.map { $0.objectID.uriRepresentation() })
        do {
            try context.save()
        } catch let error as NSError
            where (NSManagedObjectValidationError...NSValidationInvalidURIError).contains(error.code)
        {
            context.rollback()
            return false
        }
        expected.merge(changed) { $1 }
        guard !deleted.isEmpty else { return true }
        expected = expected.filter { !deleted.contains($0.key) }.mapValues { record in
            var record = record
            record.toManys = record.toManys.mapValues { $0.filter { !deleted.contains($0) } }
            return record
        }
        return true
    }

    /// The oldest and the newest objects.
    private func candidates(of entity: NSEntityDescription) throws -> [NSManagedObject] {
        let request = NSFetchRequest<NSManagedObject>()
        (request.entity, request.fetchLimit) = (entity, 3)
        let oldest = try context.fetch(request)
        request.sortDescriptors = [NSSortDescriptor(key: "self", ascending: false)]
        return try oldest + context.fetch(request)
    }

    private func link(_ object: NSManagedObject, _ relationship: NSRelationshipDescription, _ other: NSManagedObject)
        throws
    {
        guard relationship.isToMany else { return object.setValue(other, forKey: relationship.name) }
        if relationship.inverseRelationship == nil {
            // The store has room for one owner only.
            let request = NSFetchRequest<NSManagedObject>()
            (request.entity, request.predicate) = (
                relationship.entity, NSPredicate(format: "%@ IN %K", other, relationship.name)
            )
            for owner in try context.fetch(request) { owner.mutableSetValue(forKey: relationship.name).remove(other) }
        }
        object.mutableSetValue(forKey: relationship.name).add(other)
    }

    private func attributes(of entity: NSEntityDescription) -> [NSAttributeDescription] {
        entity.attributesByName.values.filter { !$0.isTransient && $0.attributeType != .transformableAttributeType }
            .filter { !($0 is NSDerivedAttributeDescription) }
            .sorted { $0.name < $1.name }
    }

    private func relationships(of entity: NSEntityDescription) -> [NSRelationshipDescription] {
        entity.relationshipsByName.values.filter { !$0.isTransient }.sorted { $0.name < $1.name }
    }

    private func isUnique(_ attribute: NSAttributeDescription) -> Bool {
        entities.flatMap { Array(sequence(first: $0, next: \.superentity)) }.flatMap {
            $0.uniquenessConstraints.joined()
        }
        .contains { $0 as? String == attribute.name }
    }

    private mutating func newValue(for attribute: NSAttributeDescription, unlike old: Any?) -> Any? {
        valueCount += 1
        let number = isUnique(attribute) ? valueCount : (old as? NSNumber)?.intValue == 1 ? 0 : 1
        return switch attribute.attributeType {
        case .stringAttributeType: "é'\(valueCount)"
        case .dateAttributeType: (old as? Date ?? Date(timeIntervalSinceReferenceDate: 0)) + 0.5
        case .UUIDAttributeType: UUID()
        case .URIAttributeType: URL(string: "app:\(UUID())")
        case .binaryDataAttributeType: (old as? Data ?? Data()) + [0]
        case .booleanAttributeType: number == 1
        case .decimalAttributeType: Decimal(number)
        case .doubleAttributeType, .floatAttributeType: Double(number)
        default: number
        }
    }
}
