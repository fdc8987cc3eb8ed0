import Testing

@Suite struct DoneTests {
    @Test func keepsToDosInTheOrderOfTheirCreation() async throws {
        let app = try App("Done")
        var done = try await app.open()
        try done.type("a  \n")
        try await done.wait(for: "A name cannot be empty.")
        try done.type("Wash\naJunk\nda掃除\n ")
        try done.press(.up)
        try done.type("e")
        try done.answer("")
        try await done.wait(for: "A name cannot be empty.")
        try done.type("Wash up\n")
        try await done.wait(for: "> Wash up")
        try await done.quit()

        done = try await app.open()
        let screen = try done.lines()
        #expect(screen[1].hasPrefix("> Wash up ") && !screen[1].hasSuffix("✓"))
        #expect(screen[2].hasPrefix("  掃除 ") && screen[2].hasSuffix("✓"))
        #expect(screen[3].isEmpty)
        try await done.expectResizing(ofRowWith: "掃除", endingIn: "✓")
    }

    @Test func takesAPasteAsText() async throws {
        let app = try App("Done")
        let done = try await app.open()
        try done.type("aMilk\n")
        try done.paste("odd\nlid")
        try await done.wait(for: "The paste was ignored")
        let long = String(repeating: "d", count: 4000)
        try done.type("a")
        try done.paste("Bread\nand \(long)\n")
        try done.type("\n")
        try await done.quit()
        #expect(try await app.sql("SELECT ZNAME IN ('Milk', 'Bread and \(long)') FROM ZTODO") == ["1", "1"])
    }

    @Test func followsASecondCopy() async throws {
        let app = try App("Done")
        let (first, second) = (try await app.open(), try await app.open())
        try first.type("aMilk\n")
        try await second.wait(for: "> Milk")
        try second.type(" ")
        try await first.wait(for: "✓")
        try second.type("e, oat")
        try await second.wait(for: "Name: Milk, oat")
        try first.type("d")
        try await second.wait(for: "Nothing to do")
        try second.type("\n")
        try await first.wait(for: "> Milk, oat")
    }
}
