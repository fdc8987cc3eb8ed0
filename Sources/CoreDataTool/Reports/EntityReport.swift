import Foundation
import OpenCoreDataSchema

/// An entity and its properties.
struct EntityReport: Report {
    private let entity: Entity
    private let properties: [Property]
    private let schema: Schema
    private let isInferred: Bool

    /// - Parameter isAlone: Whether it also lists what the entity inherits, since its parent is not shown.
    init(_ entity: Entity, in schema: Schema, isAlone: Bool = false, isInferred: Bool = false) {
        (self.entity, self.schema, self.isInferred) = (entity, schema, isInferred)
        properties = isAlone ? entity.topLevelProperties : entity.ownProperties
    }

    private var hash: String? { isInferred ? nil : schema.entityHashes[entity.name]?.base64EncodedString() }

    func text(room: Int?) -> String {
        let definition = entity.definition
        let facts = Table.text(facts: [
            "Entity": entity.name + (definition.isAbstract ? " (abstract)" : ""), "Parent": definition.parent,
            "Class": definition.className, "Hash": hash,
            "Unique": definition.uniquenessConstraints.map { $0.joined(separator: " + ") }.joined(separator: ", "),
            "Indexes": definition.indexes.map { "\($0.name)(\($0.elements.map(\.name).joined(separator: ", ")))" }
                .joined(separator: ", "),
        ])
        let rows = properties.map { property in
            let origin = property.owner == entity.index ? [] : ["from \(schema.owner(of: property).name)"]
            // Tables do not say what is optional, or what a deletion does.
            let traits =
                isInferred ? ["inferred"] + (property.isOrdered ? ["ordered"] : []) : property.definition.traits
            return [property.name, property.definition.typeText, (origin + traits).joined(separator: ", ")]
        }
        let columns: [Table.Column] = [
            .init(title: "Property", kind: .identifier), .init(title: "Type", kind: .identifier), .init(title: "Notes"),
        ]
        return facts + (rows.isEmpty ? "" : Table.text(columns, rows: rows, room: room))
    }

    var json: JSON {
        let definition = entity.definition
        return [
            "name": .string(entity.name), "parent": JSON(definition.parent), "class": JSON(definition.className),
            "abstract": .boolean(definition.isAbstract), "hash": JSON(hash),
            "uniquenessConstraints": .array(definition.uniquenessConstraints.map { JSON($0) }),
            "indexes": .array(
                definition.indexes.map { ["name": .string($0.name), "elements": JSON($0.elements.map(\.name))] }),
            "properties": .array(properties.map { $0.definition.json(entityName: schema.owner(of: $0).name) }),
        ]
    }
}
