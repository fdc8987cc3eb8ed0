import CoreData
import Foundation

/// A model with every stored attribute type and every shape of relationship, as tables that tests can draw from.
enum GraphModel {
    struct Attribute {
        let owners: [String]
        let name: String
        let type: NSAttributeType
        /// Few values, so that they often meet. Fractions are exact in binary and in decimal.
        let values: [ReferenceValue]

        func publicValue(_ value: ReferenceValue) -> Any? {
            switch (value, type) {
            case (.integer(let integer), .booleanAttributeType): integer != 0
            case (.integer(let integer), _): integer
            case (.real(let real), .dateAttributeType): Date(timeIntervalSinceReferenceDate: real)
            case (.real(let real), .decimalAttributeType): NSDecimalNumber(string: "\(real)")
            case (.real(let real), _): real
            case (.text(let text), .URIAttributeType): URL(string: text)
            case (.text(let text), _): text
            case (.bytes(let bytes), .UUIDAttributeType):
                UUID(uuid: (bytes[0], 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, bytes[1]))
            case (.bytes(let bytes), _): Data(bytes)
            case (.null, _), (.object, _): nil
            }
        }
    }

    struct Relationship {
        enum Shape { case one, set, list }

        let owner: String
        let name: String
        let shape: Shape
        let destination: String
        var inverseName: String?
        var cascades: Bool = false

        var inverse: Relationship? { relationships.first { $0.owner == destination && $0.name == inverseName } }
    }

    static let roots: [String] = ["Item", "Shelf", "Tag", "Label"]
    static let parents: [String: String] = ["Book": "Item", "Novel": "Book", "Disc": "Item"]
    static let entities: [String] = roots + parents.keys.sorted()

    static let texts: [String] = ["", "a", "A", "á", "Á", "ab", "Abc", "b é", "a%", "a_", "it's", "a*", "10", "9"]

    static let attributes: [Attribute] = [
        Attribute(owners: roots, name: "name", type: .stringAttributeType, values: texts.map { .text($0) }),
        Attribute(owners: roots, name: "rank", type: .integer32AttributeType, values: integers(-2, 0, 1, 2, 3, 7)),
        Attribute(owners: roots, name: "weight", type: .doubleAttributeType, values: reals(-1.5, 0, 0.25, 1, 2, 3.5)),
        Attribute(owners: ["Item"], name: "note", type: .stringAttributeType, values: texts.map { .text($0) }),
        Attribute(owners: ["Item"], name: "small", type: .integer16AttributeType, values: integers(-1, 0, 2, 5)),
        Attribute(
            owners: ["Item"], name: "big", type: .integer64AttributeType,
            values: integers(.min, 1, 1 << 53, 1 << 53 + 1, .max)),
        Attribute(owners: ["Item"], name: "ratio", type: .floatAttributeType, values: reals(-0.5, 0.25, 1, 2)),
        Attribute(owners: ["Item"], name: "price", type: .decimalAttributeType, values: reals(-1, 0.5, 2, 9.75, 10)),
        Attribute(owners: ["Item", "Tag"], name: "flag", type: .booleanAttributeType, values: integers(0, 1)),
        Attribute(owners: ["Item", "Shelf"], name: "date", type: .dateAttributeType, values: reals(-9, 0, 0.5, 7e8)),
        Attribute(
            owners: ["Item"], name: "uuid", type: .UUIDAttributeType,
            values: [[0, 1], [0, 2], [200, 0]].map { .bytes($0) }),
        Attribute(
            owners: ["Item"], name: "link", type: .URIAttributeType,
            values: ["file:///a", "file:///B", "app:a"].map { .text($0) }),
        Attribute(
            owners: ["Item"], name: "data", type: .binaryDataAttributeType,
            values: [[], [0], [0, 1], [97], [255]].map { .bytes($0) }),
        Attribute(owners: ["Book"], name: "pages", type: .integer32AttributeType, values: integers(0, 1, 3)),
        Attribute(owners: ["Disc"], name: "tracks", type: .integer16AttributeType, values: integers(1, 2)),
    ]

    static let relationships: [Relationship] = [
        .init(owner: "Item", name: "shelf", shape: .one, destination: "Shelf", inverseName: "items"),
        .init(owner: "Shelf", name: "items", shape: .list, destination: "Item", inverseName: "shelf"),
        .init(owner: "Item", name: "tags", shape: .set, destination: "Tag", inverseName: "items"),
        .init(owner: "Tag", name: "items", shape: .set, destination: "Item", inverseName: "tags"),
        .init(owner: "Item", name: "parent", shape: .one, destination: "Item", inverseName: "parts"),
        .init(owner: "Item", name: "parts", shape: .set, destination: "Item", inverseName: "parent", cascades: true),
        .init(owner: "Item", name: "label", shape: .one, destination: "Label", inverseName: "item", cascades: true),
        .init(owner: "Label", name: "item", shape: .one, destination: "Item", inverseName: "label"),
        .init(owner: "Shelf", name: "topics", shape: .list, destination: "Tag", inverseName: "shelves"),
        .init(owner: "Tag", name: "shelves", shape: .list, destination: "Shelf", inverseName: "topics"),
        .init(owner: "Book", name: "genre", shape: .one, destination: "Tag", inverseName: "books"),
        .init(owner: "Tag", name: "books", shape: .set, destination: "Book", inverseName: "genre"),
        .init(owner: "Tag", name: "related", shape: .set, destination: "Tag", inverseName: "related"),
        .init(owner: "Shelf", name: "favorite", shape: .one, destination: "Item"),
        .init(owner: "Tag", name: "samples", shape: .set, destination: "Item"),
        .init(owner: "Label", name: "history", shape: .list, destination: "Shelf"),
    ]

    static func isKind(_ entity: String, of ancestor: String) -> Bool {
        entity == ancestor || parents[entity].map { isKind($0, of: ancestor) } == true
    }

    static func root(of entity: String) -> String { parents[entity].map(root) ?? entity }

    static func attributes(of entity: String) -> [Attribute] {
        attributes.filter { $0.owners.contains { isKind(entity, of: $0) } }
    }

    static func relationships(of entity: String) -> [Relationship] {
        relationships.filter { isKind(entity, of: $0.owner) }
    }

    /// Each object also has a unique `serial`, and an item has a transient `scratch` and a transformable `extra`.
    static func make() -> NSManagedObjectModel {
        let descriptions = Dictionary(uniqueKeysWithValues: entities.map { ($0, NSEntityDescription()) })
        func add(_ property: NSPropertyDescription, named name: String, to owner: String) {
            (property.name, property.isOptional) = (name, true)
            descriptions[owner]?.properties.append(property)
        }
        func add(_ type: NSAttributeType, named name: String, to owners: [String], isTransient: Bool = false) {
            for owner in owners {
                let attribute = NSAttributeDescription()
                (attribute.attributeType, attribute.isTransient) = (type, isTransient)
                attribute.isIndexed = name == "rank"
                add(attribute, named: name, to: owner)
            }
        }
        for (name, entity) in descriptions { entity.name = name }
        descriptions["Shelf"]?.managedObjectClassName = NSStringFromClass(GraphShelf.self)
        for (child, parent) in parents { descriptions[parent]?.subentities += [descriptions[child]].compactMap { $0 } }
        for attribute in attributes { add(attribute.type, named: attribute.name, to: attribute.owners) }
        add(.integer64AttributeType, named: "serial", to: roots)
        add(.stringAttributeType, named: "scratch", to: ["Item"], isTransient: true)
        add(.transformableAttributeType, named: "extra", to: ["Item"])
        for link in relationships {
            let relationship = NSRelationshipDescription()
            relationship.destinationEntity = descriptions[link.destination]
            (relationship.maxCount, relationship.isOrdered) = (link.shape == .one ? 1 : 0, link.shape == .list)
            relationship.deleteRule = link.cascades ? .cascadeDeleteRule : .nullifyDeleteRule
            add(relationship, named: link.name, to: link.owner)
        }
        for link in relationships {
            descriptions[link.owner]?.relationshipsByName[link.name]?.inverseRelationship = link.inverseName.flatMap {
                descriptions[link.destination]?.relationshipsByName[$0]
            }
        }
        let model = NSManagedObjectModel()
        model.entities = entities.compactMap { descriptions[$0] }
        return model
    }

    private static func integers(_ values: Int...) -> [ReferenceValue] { values.map { .integer($0) } }

    private static func reals(_ values: Double...) -> [ReferenceValue] { values.map { .real($0) } }
}

final class GraphShelf: NSManagedObject {}
