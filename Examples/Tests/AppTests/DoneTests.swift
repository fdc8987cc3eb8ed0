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
}
