import CoreData

/// A small model built in code, with its descriptions at hand.
struct BuiltModel {
    let model = NSManagedObjectModel()
    let author: NSEntityDescription
    let book: NSEntityDescription
    let novel: NSEntityDescription
    let title = Self.attribute("title")
    let books = NSRelationshipDescription()
    let writer = NSRelationshipDescription()

    init() {
        (books.name, writer.name, writer.maxCount) = ("books", "writer", 1)
        (books.inverseRelationship, writer.inverseRelationship) = (writer, books)
        author = Self.entity("Author", Self.attribute("name"), books)
        book = Self.entity("Book", title, writer)
        novel = Self.entity("Novel", Self.attribute("genre"))
        (books.destinationEntity, writer.destinationEntity) = (book, author)
        book.subentities = [novel]
        model.entities = [novel, book, author]
    }

    static func attribute(_ name: String, _ type: NSAttributeType = .stringAttributeType) -> NSAttributeDescription {
        let attribute = NSAttributeDescription()
        (attribute.name, attribute.attributeType) = (name, type)
        return attribute
    }

    static func entity(_ name: String, _ properties: NSPropertyDescription...) -> NSEntityDescription {
        let entity = NSEntityDescription()
        (entity.name, entity.properties) = (name, properties)
        return entity
    }

    static func model(_ entities: NSEntityDescription...) -> NSManagedObjectModel {
        let model = NSManagedObjectModel()
        model.entities = entities
        return model
    }
}
