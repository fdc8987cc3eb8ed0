import Testing

@Suite struct StaffTests {
    private let app: App

    init() throws { app = try App("Staff") }

    @Test func movesRowsBetweenSectionsAndSavesOnSIGTERM() async throws {
        var staff = try await app.open()
        try add(["Welder", "185", "1990-12-31", "Yard"], in: staff)
        try add(["Rigger", "160", "", "Yard"], in: staff)
        try add(["会計", "175", "", "Office"], in: staff)
        try await staff.wait(forRows: "Office", "> 会計 175 cm", "Yard", "Rigger 160 cm", "Welder born 1990-12-31 185 cm")
        try staff.press(.enter, .end, .enter)
        try staff.answer("Yard")
        try staff.type("o")
        try await staff.wait(forRows: "Yard", "Rigger 160 cm", "> 会計 175 cm", "Welder born 1990-12-31 185 cm")
        #expect(try await app.sql("SELECT count(*) FROM ZEMPLOYEE") == ["0"])
        try await staff.terminate()

        staff = try await app.open()
        try await staff.wait(forRows: "Yard", "> Rigger 160 cm", "会計 175 cm", "Welder born 1990-12-31 185 cm")
        try await staff.expectResizing(ofRowWith: "会計", endingIn: "175 cm")
        try staff.type("ds")
        try await staff.wait(for: "Saved.")
        try staff.type("d")
        try await staff.quit()
        #expect(try await app.sql("SELECT ZNAME FROM ZEMPLOYEE") == ["Welder"])
        #expect(try await app.sql("SELECT ZNAME FROM ZDEPARTMENT") == ["Yard"])
    }

    @Test func refusesBadValuesAndDropsACancelledDraft() async throws {
        let staff = try await app.open()
        try staff.type("ao")
        try await staff.wait(for: "A name cannot be empty.")
        try staff.type("\nWelder\n")
        for (text, message, valid) in [("99999", "A height is", "185"), ("2001-02-30", "A birthday is", "")] {
            try staff.press(.down, .enter)
            try staff.answer(text)
            try await staff.wait(for: message)
            try staff.answer(valid)
        }
        try await staff.escape(to: "No employees")
        try await staff.quit()
        #expect(try await app.sql("SELECT count(*) FROM ZEMPLOYEE") == ["0"])
    }

    private func add(_ fields: [String], in staff: TerminalSession) throws {
        try staff.type("a")
        for text in fields {
            try staff.press(.enter)
            try staff.answer(text)
            try staff.press(.down)
        }
        try staff.type("o")
    }
}
