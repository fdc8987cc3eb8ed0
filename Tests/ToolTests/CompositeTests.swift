import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@Suite struct CompositeTests {
    private let workspace: Workspace

    init() throws {
        workspace = try Workspace(
            entities: """
                <entity name="Shop">
                  <attribute name="place" optional="YES" attributeType="Composite" composite="Place"/>
                </entity>
                <composite name="Place">
                  <attribute name="town" optional="YES" attributeType="String"/>
                  <attribute name="point" optional="YES" attributeType="Composite" composite="Point"/>
                </composite>
                <composite name="Point"><attribute name="x" optional="YES" attributeType="Double"/></composite>
                """)
        try workspace.insert([
            ("Shop", ["place.town": .text("Bath"), "place.point.x": .real(1.5)]),
            ("Shop", ["place.town": .text("Ely")]), ("Shop", [:]),
        ])
    }

    @Test func aLineHasACompositeAsAnObject() throws {
        #expect(
            try workspace.run("query", workspace.store, "Shop", "--format=jsonl", "--sort=place.town:desc").lines == [
                #"{"$id":"Shop/p2","place":{"town":"Ely","point":null}}"#,
                #"{"$id":"Shop/p1","place":{"town":"Bath","point":{"x":1.5}}}"#, #"{"$id":"Shop/p3","place":null}"#,
            ])
    }

    @Test func tablesAndRecordsHaveOneColumnForIt() throws {
        let query = ["query", workspace.store, "Shop", "--where", "place.point.x > 1"]
        #expect(try workspace.run(query).lines.last == "Shop/p1  {town: Bath, point: {x: 1.5}}")
        let record = #"Shop/p1,"{""town"":""Bath"",""point"":{""x"":1.5}}""#
        #expect(try workspace.run(query + ["--format=csv"]).lines.joined().contains(record))
    }

    @Test func aCompositeOfOneElementStandsForThatElement() throws {
        let count = ["query", workspace.store, "Shop", "--count", "--where"]
        #expect(try workspace.run(count + ["place.point == 1.5"]).lines == ["1"])
        #expect(try workspace.run(count + ["place == 'Ely'"]).messages.contains("such as place.town"))
    }

    @Test func infoNamesTheElements() throws {
        #expect(try workspace.run("info", workspace.model).lines.contains { $0.contains("point.x: Double") })
    }
}
