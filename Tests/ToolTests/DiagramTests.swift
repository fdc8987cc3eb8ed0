import OpenCoreDataTestSupport
import Testing

@Suite struct DiagramTests {
    @Test func mermaidHasOneEdgeForARelationshipAndItsInverse() throws {
        let workspace = try Workspace()
        let outcome = try workspace.run("diagram", workspace.model)
        #expect(
            outcome.output == """
                classDiagram
                  class Author {
                    name: String?
                    mood: String?
                  }
                  class Book {
                    title: String?
                    year: Integer32?
                  }
                  class Novel {
                    genre: String?
                  }
                  Book <|-- Novel
                  Author "0..1" -- "* ordered" Book : books / author

                """)
        #expect(try workspace.run("diagram", workspace.store).lines.sorted() == outcome.lines.sorted())
    }

    @Test func namesCannotBreakOutOfEitherFormat() throws {
        let workspace = try Workspace(
            entities: """
                <entity name="note" isAbstract="YES"><attribute name="a&quot;|}" attributeType="Date"/>
                  <relationship name="next" maxCount="1" destinationEntity="note"/></entity>
                """)
        #expect(
            try workspace.run("diagram", workspace.model).lines.dropFirst() == [
                "  class `note` {", "    <<abstract>>", "    a___: Date", "  }", #"  `note` --> "1" `note` : next"#,
            ])
        #expect(
            try workspace.run("diagram", workspace.model, "--format=dot").lines.suffix(3) == [
                #"  "note" [label="{note|a\"\|\}: Date\l}", style=dashed];"#,
                #"  "note" -> "note" [headlabel="next\n1"];"#, "}",
            ])
    }
}
