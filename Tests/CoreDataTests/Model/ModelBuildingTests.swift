import Testing

@testable import CoreData

@Suite struct ModelBuildingTests {
    private let built = BuiltModel()

    @Test func newDescriptionsHaveApplesDefaults() {
        let (attribute, relationship, entity) = (
            NSAttributeDescription(), NSRelationshipDescription(), NSEntityDescription()
        )
        #expect(attribute.isOptional && !attribute.isTransient && attribute.defaultValue == nil)
        #expect(attribute.attributeType == .undefinedAttributeType)
        #expect(relationship.isOptional && relationship.isToMany && !relationship.isOrdered)
        #expect((relationship.minCount, relationship.maxCount, relationship.deleteRule) == (0, 0, .nullifyDeleteRule))
        #expect(entity.name == nil && entity.managedObjectClassName == "NSManagedObject")
        #expect(built.book.renamingIdentifier == "Book" && built.title.renamingIdentifier == "title")
        #expect(NSCompositeAttributeDescription().type == .composite)
    }

    @Test func bothSpellingsOfTheTypeAgree() {
        built.title.type = .uuid
        #expect(built.title.attributeType == .UUIDAttributeType)
        #expect(built.title.attributeValueClassName == "NSUUID")
    }

    @Test func propertiesIncludeInheritedOnes() throws {
        #expect(built.novel.properties.map(\.name) == ["title", "writer", "genre"])
        built.novel.properties.append(BuiltModel.attribute("series"))
        try built.model.freeze()
        #expect(built.novel.properties.map(\.name) == ["title", "writer", "genre", "series"])
        #expect(built.novel.attributesByName["title"] === built.title)
        #expect(built.novel.relationships(forDestination: built.author) == [built.writer])
        #expect(built.novel.isKindOf(entity: built.book) && !built.book.isKindOf(entity: built.novel))
    }

    @Test func aChildMayRepeatItsParentsProperty() throws {
        let hashes = built.model.entityVersionHashesByName
        built.novel.properties.append(BuiltModel.attribute("title"))
        try built.model.freeze()
        #expect(built.model.entityVersionHashesByName == hashes)
    }

    @Test func oneDescriptionMayServeTwoEntities() throws {
        let shared = BuiltModel.attribute("note")
        let model = BuiltModel.model(BuiltModel.entity("A", shared), BuiltModel.entity("B", shared))
        try model.freeze()
        #expect(model.entities.map { $0.attributesByName["note"]?.entity.name } == ["A", "B"])
    }

    @Test func entitiesMayJoinTheModelBeforeTheyAreFilledIn() throws {
        let (parent, child, link) = (NSEntityDescription(), NSEntityDescription(), NSRelationshipDescription())
        let model = BuiltModel.model(parent)
        link.destinationEntity = child
        parent.subentities = [child]
        parent.properties = [link]
        (parent.name, child.name, link.name) = ("Parent", "Child", "links")
        let schema = try model.freeze()
        #expect(schema.entities.map(\.name) == ["Parent", "Child"])
        #expect(schema.properties.map(\.destination) == [1])
        #expect(child.managedObjectModel === model)
    }

    @Test func aDestinationThatIsGoneIsFoundByName() throws {
        built.books.destinationEntity = BuiltModel.entity("Book")
        #expect(built.books.destinationEntity === built.book)
        #expect(built.books.inverseRelationship === built.writer)
    }

    @Test func hashesEqualApples() {
        let name = BuiltModel.attribute("name")
        name.isOptional = false
        let user = BuiltModel.entity("User", name, BuiltModel.attribute("petName"))
        #expect(name.versionHash.starts(with: [0x8c, 0xb9, 0x96, 0x5c]))
        #expect(user.versionHash.starts(with: [0x6b, 0x31, 0xf4, 0xe9]))
        #expect(BuiltModel.model(user).versionChecksum == "u970QgYhRHEJGIt0zQr1UhuZL2ZJ1KxBS+B7rkAx0ik=")
        #expect(built.novel.versionHash == built.model.entityVersionHashesByName["Novel"])
    }

    @Test func aCopyIsEqualIndependentAndEditable() throws {
        let element = NSFetchIndexElementDescription(property: built.title, collationType: .binary)
        built.novel.indexes = [NSFetchIndexDescription(name: "byTitle", elements: [element])]
        built.book.uniquenessConstraints = [[built.title, "writer"]]
        built.title.userInfo = [1: "one"]
        built.model.setEntities([built.author], forConfigurationName: "People")
        try built.model.freeze()

        let copy = try #require(built.model.copy() as? NSManagedObjectModel)
        #expect(copy == built.model && copy.hash == built.model.hash)
        let (book, novel) = try (#require(copy.entitiesByName["Book"]), #require(copy.entitiesByName["Novel"]))
        #expect(novel.indexes.first?.elements.first?.property === book.attributesByName["title"])
        #expect(book.attributesByName["title"]?.userInfo?[1] as? String == "one")
        #expect(book.uniquenessConstraints as? [[String]] == [["title", "writer"]])
        #expect(copy.entities(forConfigurationName: "People")?.first?.managedObjectModel === copy)

        book.name = "Volume"
        #expect(copy != built.model)
        #expect(try copy.freeze().entities.map(\.name) == ["Author", "Volume", "Novel"])
    }

    @Test func copiedEntitiesLinkUpInANewModel() throws {
        let model = NSManagedObjectModel()
        model.entities = built.model.entities.compactMap { $0.copy() as? NSEntityDescription }
        #expect(model == built.model)
        #expect(model.entitiesByName["Novel"]?.superentity === model.entitiesByName["Book"])
        #expect(
            model.entitiesByName["Author"]?.relationshipsByName["books"]?.inverseRelationship?.entity.model === model)
    }

    @Test func compatibilityFollowsTheHashes() {
        func fits(_ configuration: String?, _ hashes: [String: Data]) -> Bool {
            built.model.isConfiguration(
                withName: configuration, compatibleWithStoreMetadata: ["NSStoreModelVersionHashes": hashes])
        }
        built.model.setEntities([built.author], forConfigurationName: "People")
        let (all, people) = (built.model.entityVersionHashesByName, ["Author": built.author.versionHash])
        #expect(fits(nil, all) && fits("People", all) && fits("People", people))
        #expect(!fits(nil, people) && fits("Unknown", all) && !fits("Unknown", people))
        built.title.isOptional = false
        #expect(!fits(nil, all) && fits("People", all))
        #expect(!built.model.isConfiguration(withName: nil, compatibleWithStoreMetadata: [:]))
    }

    @Test func aTemplateIsFilledInAsACopy() throws {
        let template = NSFetchRequest<NSFetchRequestResult>()
        template.entity = built.book
        template.predicate = NSPredicate(format: "title == $TITLE")
        built.model.setFetchRequestTemplate(template, forName: "titled")
        let request = built.model.fetchRequestFromTemplate(withName: "titled", substitutionVariables: ["TITLE": "Emma"])
        #expect(request?.predicate?.predicateFormat == #"title == "Emma""#)
        #expect(request?.entity === built.book)
        #expect(template.predicate?.predicateFormat == "title == $TITLE")
        #expect(built.model.fetchRequestFromTemplate(withName: "other", substitutionVariables: [:]) == nil)
    }
}
