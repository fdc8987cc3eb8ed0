import OpenCoreDataFoundation
import OpenCoreDataSchema

extension PropertyDefinition {
    static func attribute(
        _ name: String, _ type: AttributeType, external: Bool = false, derivation: ExpressionTree? = nil
    ) -> Self {
        var attribute = AttributeDefinition(type: type)
        attribute.allowsExternalStorage = external
        attribute.derivation = derivation
        return Self(name: name, kind: .attribute(attribute))
    }

    static func composite(_ name: String, _ elements: [PropertyDefinition]) -> Self {
        var attribute = AttributeDefinition(type: .composite)
        attribute.elements = elements
        return Self(name: name, kind: .attribute(attribute))
    }

    static func toOne(_ name: String, _ destination: String, inverse: String? = nil) -> Self {
        Self(name: name, kind: .relationship(RelationshipDefinition(destination: destination, inverse: inverse)))
    }

    static func toMany(_ name: String, _ destination: String, inverse: String? = nil, ordered: Bool = false) -> Self {
        let relationship = RelationshipDefinition(
            destination: destination, inverse: inverse, maxCount: 0, isOrdered: ordered)
        return Self(name: name, kind: .relationship(relationship))
    }
}

extension Schema {
    convenience init(_ entities: EntityDefinition...) throws { try self.init(ModelDefinition(entities: entities)) }

    /// Every attribute type, a hierarchy, and each form of relationship.
    static func library() throws -> Schema {
        var book = EntityDefinition(
            name: "Book",
            properties: [
                .attribute("title", .string), .attribute("code", .string), .attribute("pages", .integer64),
                .attribute("price", .decimal), .attribute("weight", .double), .attribute("published", .date),
                .attribute("uuid", .uuid), .attribute("digest", .binary), .attribute("scan", .binary, external: true),
                .toOne("author", "Author", inverse: "books"), .toMany("tags", "Tag", inverse: "books", ordered: true),
            ])
        book.uniquenessConstraints = [["code"]]
        book.indexes = [IndexDefinition(name: "byPages", elements: [.init(name: "pages")])]
        return try Schema(
            EntityDefinition(
                name: "Author",
                properties: [
                    .attribute("name", .string), .toMany("books", "Book", inverse: "author", ordered: true),
                    .toMany("friends", "Author", inverse: "friends", ordered: true), .toOne("favorite", "Book"),
                    .toMany("drafts", "Tag", ordered: true),
                ]),
            book, EntityDefinition(name: "Novel", parent: "Book", properties: [.attribute("genre", .string)]),
            EntityDefinition(
                name: "Tag", properties: [.attribute("name", .string), .toMany("books", "Book", inverse: "tags")]))
    }
}
