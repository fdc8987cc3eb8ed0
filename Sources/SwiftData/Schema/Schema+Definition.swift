import CoreData
import OpenCoreDataSchema

/// The Core Data model that Apple's framework makes of the same source.
extension Schema {
    /// - Parameter stored: The models that the stores carry. Where the source names no inverse, theirs hold.
    func definition(pairedAs stored: [ModelDefinition] = []) throws -> ModelDefinition {
        for (first, second) in zip(layouts, layouts.dropFirst()) where first.name == second.name {
            throw ErrorCode.general.error(
                "\(String(reflecting: first.type)) and \(String(reflecting: second.type)) have one name, so one schema "
                    + "cannot have both. Check that no relationship leads into another version.")
        }
        let pairing = StoredPairing(stored)
        var definition = ModelDefinition(entities: try layouts.map { try $0.definition(pairing) })
        definition.versionIdentifiers = [version.description]
        definition.configurations = ["default": layouts.map(\.name)]
        return definition
    }
}

/// The relationships of the models that stores carry.
private struct StoredPairing {
    private var relationships: [String: RelationshipDefinition] = [:]

    init(_ models: [ModelDefinition]) {
        for entity in models.flatMap(\.entities) {
            for property in entity.properties {
                guard case .relationship(let relationship) = property.kind else { continue }
                relationships["\(entity.name).\(property.name)"] = relationship
            }
        }
    }

    /// Inverses are hashed, and we do not know all of Apple's rule for inferring them. So two sides that a store has
    /// stay paired or apart as they are there, or else a wrong guess would migrate it.
    func inverse(of field: _Field) -> _Field? {
        if let declared = field.declaredInverse { return declared }
        if let kept = partner(of: field) { return kept }
        guard let guess = field.inferredInverse, partner(of: guess) == nil else { return nil }
        return stored(field) != nil && stored(guess) != nil ? nil : guess
    }

    private func partner(of field: _Field) -> _Field? {
        let name = stored(field)?.inverse
        return field.destination?.fields.first { $0.name == name && stored($0) != nil && $0.declaredInverse == nil }
    }

    private func stored(_ field: _Field) -> RelationshipDefinition? {
        relationships[field.qualifiedName].flatMap {
            $0.destination == field.destination?.name && $0.isToMany == field.isToMany ? $0 : nil
        }
    }
}

extension _ModelLayout {
    fileprivate func definition(_ pairing: StoredPairing) throws -> EntityDefinition {
        var entity = EntityDefinition(
            name: name, parent: parent?.name, properties: try ownFields.compactMap { try $0.definition(pairing) })
        entity.renamingIdentifier = name
        entity.uniquenessConstraints = try uniquenessConstraints()
        entity.indexes = try indexes.map { keyPaths, isRTree in
            let keys = try keys(of: keyPaths)
            return IndexDefinition(
                name: "SwiftDataIndexOn\(isRTree ? "RTree" : "Binary")\(keys.joined().filter { $0 != "." })",
                elements: keys.map { IndexDefinition.Element(name: $0, isRTree: isRTree) })
        }
        return entity
    }

    func uniquenessConstraints() throws -> [[String]] {
        let single = ownFields.filter { $0.settings.options.contains(.unique) }.map(\.keyPath)
        var seen: Set<[String]> = []
        for keyPath in single + constraints.joined() {
            guard let path = StoredPath(keyPath, from: .model(self)), case .value(let coder) = path.end,
                coder.unwrapped is any NamingCoder
            else { continue }
            throw ErrorCode.general.error(
                "\(name).\(path.keys.joined(separator: ".")) cannot be unique, since its enum has no raw values. Give it some."
            )
        }
        return try (single.map { [$0] } + constraints).map(keys).filter { seen.insert($0).inserted }
    }

    /// The names of the cells that hold the values of these properties.
    func keys(of keyPaths: [AnyKeyPath]) throws -> [String] {
        try keyPaths.map { keyPath in
            guard let path = StoredPath(keyPath, from: .model(self)), !path.keys.isEmpty else {
                throw ErrorCode.general.error("#Index and #Unique in \(name) can name stored properties only.")
            }
            return (path.cellKeys ?? path.keys).joined(separator: ".")
        }
    }
}

extension _Field {
    fileprivate func definition(_ pairing: StoredPairing) throws -> PropertyDefinition? {
        var property: PropertyDefinition
        switch kind {
        case .memory: return nil
        case .attribute(let storage): property = storage.definition(of: self)
        case .relationship:
            guard settings.inverse == nil || namedInverse?.destination.map(owner.descends) == true else {
                throw ErrorCode.general.error(
                    "The inverse of \(qualifiedName) is no relationship of \(destination?.name ?? "") that leads back.")
            }
            var relationship = RelationshipDefinition(
                destination: destination?.name, inverse: pairing.inverse(of: self)?.name,
                maxCount: isToMany ? settings.maximumCount ?? 0 : 1)
            relationship.minCount = settings.minimumCount ?? 0
            relationship.deleteRule =
                switch settings.deleteRule {
                case .noAction: .noAction
                case .nullify: .nullify
                case .cascade: .cascade
                case .deny: .deny
                }
            property = PropertyDefinition(name: name, kind: .relationship(relationship), isOptional: isOptional)
        }
        if case .attribute(var attribute) = property.kind {
            attribute.allowsExternalStorage =
                settings.options.contains(.externalStorage) && attribute.type != .composite
            attribute.isPreservedOnDeletion = settings.options.contains(.preserveValueOnDeletion)
            attribute.allowsCloudEncryption = settings.options.contains(.allowsCloudEncryption)
            // An enum's one element is named like the property, and so is renamed with it.
            if let original = settings.originalName, attribute.elements.map(\.name) == [name],
                property.userInfo["enum"] == nil,
                property.userInfo["EnumType"] != nil
            {
                attribute.elements[0].renamingIdentifier = original
            }
            property.kind = .attribute(attribute)
        }
        property.isIndexedBySpotlight = settings.options.contains(.spotlight)
        (property.renamingIdentifier, property.versionHashModifier) = (
            settings.originalName ?? name, settings.hashModifier
        )
        return property
    }
}

extension NSManagedObjectModel {
    /// The model of these classes, with which Core Data can share a store with SwiftData.
    ///
    /// If the schema is not valid, this writes the cause to standard error and gives nil.
    public static func makeManagedObjectModel(for schema: Schema, mergedWith other: NSManagedObjectModel? = nil)
        -> NSManagedObjectModel?
    {
        let model = Log.failure { NSManagedObjectModel(try schema.definition()) }
        return other.map { other in model.flatMap { NSManagedObjectModel(byMerging: [$0, other]) } } ?? model
    }

    /// The same for a schema of these models.
    public static func makeManagedObjectModel(
        for types: [any PersistentModel.Type], mergedWith other: NSManagedObjectModel? = nil
    ) -> NSManagedObjectModel? {
        makeManagedObjectModel(for: Schema(types), mergedWith: other)
    }

    /// The same for a schema of these models.
    public static func makeManagedObjectModel(
        for types: any PersistentModel.Type..., mergedWith other: NSManagedObjectModel? = nil
    ) -> NSManagedObjectModel? {
        makeManagedObjectModel(for: types, mergedWith: other)
    }
}
