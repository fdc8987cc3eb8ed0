import Testing

@testable import CoreData

@Suite struct ModelFreezingTests {
    @Test func descriptionsLineUpWithTheSchema() throws {
        let built = BuiltModel()
        #expect(built.book.compiled == nil)
        let schema = try built.model.freeze()
        #expect(try built.model.freeze() === schema)
        #expect(built.model.orderedEntities.map(\.name) == ["Author", "Book", "Novel"])
        for (description, entity) in zip(built.model.orderedEntities, schema.entities) {
            #expect(description.compiled === entity)
            #expect(description.properties.map(\.name) == entity.properties.map(\.name))
        }
    }

    @Test func threadsThatFreezeAndReadAtOnceAgree() async throws {
        nonisolated(unsafe) let model = BuiltModel().model
        let schemas = try await withThrowingTaskGroup { group in
            for _ in 0..<16 {
                group.addTask { @Sendable in
                    #expect(model.entitiesByName["Novel"]?.propertiesByName.count == 3)
                    return ObjectIdentifier(try model.freeze())
                }
            }
            return try await group.reduce(into: Set<ObjectIdentifier>()) { $0.insert($1) }
        }
        #expect(schemas.count == 1)
    }

    @Test func anInvalidModelNamesTheCauseAndStaysEditable() throws {
        let built = BuiltModel()
        func cause() -> String {
            #expect(throws: NSError.self) { try built.model.freeze() }?.localizedDescription ?? ""
        }
        built.title.type = .undefined
        #expect(cause().contains("Book.title"))
        built.title.type = .string
        built.model.entities = [built.author, built.novel]
        #expect(cause().contains("Book, the parent of Novel"))
        built.model.entities = [built.author, built.book]
        built.model.setEntities([BuiltModel.entity("Stray")], forConfigurationName: "Extra")
        #expect(cause().contains("Stray"))
        built.model.setEntities([], forConfigurationName: "Extra")
        #expect(try built.model.freeze().entities.count == 3)
    }

    @Test func harmlessSettingsStayChangeable() throws {
        let built = BuiltModel()
        try built.model.freeze()
        built.book.managedObjectClassName = "Volume"
        built.title.userInfo = ["remote": "name"]
        built.model.setFetchRequestTemplate(NSFetchRequest(entityName: "Book"), forName: "all")
        #expect(built.book.managedObjectClassName == "Volume")
        #expect(built.title.userInfo?["remote"] as? String == "name")
        #expect(built.model.fetchRequestTemplate(forName: "all")?.entityName == "Book")
    }

    enum Edit: CaseIterable, Codable {
        case entities, entityName, properties, optionality, type, deleteRule, subentities, indexes
    }

    @Test(arguments: Edit.allCases) func editsThatAffectStoresTrap(edit: Edit) async {
        let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) { [edit] in
            let built = BuiltModel()
            try built.model.freeze()
            switch edit {
            case .entities: built.model.entities = []
            case .entityName: built.book.name = "Volume"
            case .properties: built.book.properties = []
            case .optionality: built.title.isOptional = false
            case .type: built.title.type = .date
            case .deleteRule: built.books.deleteRule = .cascadeDeleteRule
            case .subentities: BuiltModel.entity("Thing").subentities = [built.author]
            case .indexes: built.book.indexes = []
            }
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("Edit a copy()"))
    }

    @Test func aReleasedModelFreesItsDescriptions() throws {
        weak var model: NSManagedObjectModel?
        weak var book: NSEntityDescription?
        weak var writer: NSRelationshipDescription?
        do {
            let built = BuiltModel()
            let similar = NSFetchedPropertyDescription()
            (similar.name, similar.fetchRequest) = ("similar", NSFetchRequest())
            similar.fetchRequest?.entity = built.book
            built.book.properties.append(similar)
            built.model.setFetchRequestTemplate(similar.fetchRequest, forName: "similar")
            try built.model.freeze()
            (model, book, writer) = (built.model, built.book, built.writer)
        }
        #expect(model == nil && book == nil && writer == nil)
    }

    @Test func anEntityThatOutlivesItsModelCanJoinAnother() throws {
        let note = BuiltModel.entity("Note")
        try BuiltModel.model(note).freeze()
        let second = BuiltModel.model(BuiltModel.entity("Album"), note)
        try second.freeze()
        #expect(note.compiled?.index == 1)
    }
}
