import OpenCoreDataSchema
import Testing

struct SchemaTests {
    @Test func entitiesAreNumberedDepthFirstIgnoringCase() throws {
        let entities: [EntityDefinition] = [
            .init(name: "SyncFeature"), .init(name: "Z", parent: "Syncable"), .init(name: "Syncable"),
            .init(name: "Leaf", parent: "b"), .init(name: "b", parent: "Syncable"),
        ]
        let schema = try Schema(ModelDefinition(entities: entities))
        #expect(schema.entities.map(\.name) == ["Syncable", "b", "Leaf", "Z", "SyncFeature"])
        #expect(schema.entities.map(\.subtree) == [0..<4, 1..<3, 2..<3, 3..<4, 4..<5])
    }

    private static let invalidModels: [([EntityDefinition], String)] = [
        ([.init(name: "A"), .init(name: "A")], "two entities are named A"),
        ([.init(name: "A", parent: "B")], "B, the parent of A, does not exist"),
        ([.init(name: "A", parent: "B"), .init(name: "B", parent: "A")], "does not descend from a root"),
        ([.init(name: "A", properties: [.attribute("a"), .attribute("a")])], "A.a is declared twice"),
        ([.init(name: "A", properties: [.attribute("a", .undefined)])], "A.a has no storable type"),
        ([.init(name: "Book", properties: [.link("next", to: "Bok")])], "Did you mean \"Book\"?"),
        ([.init(name: "A", properties: [.link("next", to: "A", inverse: "back")])], "A.back, the inverse of A.next"),
        (
            [
                .init(name: "A", properties: [.link("b", to: "B", inverse: "next")]),
                .init(name: "B", properties: [.link("next", to: "B")]),
            ],
            "leads to B and not back to A"
        ),
    ]

    @Test(arguments: invalidModels) func anInvalidModelNamesItsFault(entities: [EntityDefinition], cause: String) throws
    {
        #expect(try failure { try Schema(ModelDefinition(entities: entities)) }.contains(cause))
    }

    @Test func mergingJoinsModelsAndKeepsOneOfEqualEntities() throws {
        var first = ModelDefinition(entities: [.init(name: "A", properties: [.attribute("x"), .attribute("y")])])
        var second = ModelDefinition(entities: [
            .init(name: "B"), .init(name: "A", properties: [.attribute("y"), .attribute("x")]),
        ])
        (first.configurations, second.configurations) = (["Main": ["A"]], ["Main": ["B", "A"], "Other": ["B"]])
        (first.versionIdentifiers, second.versionIdentifiers) = (["1"], ["1", "2"])
        second.fetchTemplates["all"] = FetchDefinition(entity: "B")
        let merged = try ModelDefinition.merging([first, second])
        #expect(merged.entities.map(\.name) == ["A", "B"])
        #expect(merged.configurations == ["Main": ["A", "B"], "Other": ["B"]])
        #expect(merged.versionIdentifiers == ["1", "2"] && merged.fetchTemplates == second.fetchTemplates)
        second.entities[1].properties.removeLast()
        #expect(try failure { try ModelDefinition.merging([first, second]) }.contains("different entities named A"))
    }
}
