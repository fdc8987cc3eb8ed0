import Foundation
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
        try await staff.escape(to: "Discard the changes")
        try staff.type("y")
        try await staff.wait(for: "No employees")
        try await staff.quit()
        #expect(try await app.sql("SELECT count(*) FROM ZEMPLOYEE") == ["0"])
    }

    @Test func asksBeforeQuittingWithADraft() async throws {
        let staff = try await app.open()
        try staff.type("a")
        try await staff.wait(for: "New employee")
        try await staff.escape(to: "No employees")
        try staff.type("a\nWelder\nq")
        try await staff.wait(for: "Discard the changes")
        try staff.type("no\n\n 2\n")
        try await staff.wait(for: "Welder 2")
        try staff.press(control: "c")
        try await staff.wait(for: "Discard the changes")
        try staff.type("y")
        #expect(try await staff.waitForExit() == 128 + SIGINT)
        #expect(try await app.sql("SELECT ZNAME FROM ZEMPLOYEE") == ["Welder"])
    }

    @Test func sortsSectionsAsPeopleDo() async throws {
        let staff = try await app.open()
        for (name, department) in zip("ABCDEF", ["Yard", "Étage", "bay 10", "Bay 2", "yard", "Yard"]) {
            try add([String(name), name == "F" ? "190" : name == "E" ? "180" : "170", "", department], in: staff)
        }
        try await staff.wait(
            forRows: "Bay 2", "D 170 cm", "bay 10", "C 170 cm", "Étage", "B 170 cm", "yard", "E 180 cm", "Yard",
            "A 170 cm", "> F 190 cm")
        try await staff.quit()
        try await app.open().wait(
            forRows: "Bay 2", "> D 170 cm", "bay 10", "C 170 cm", "Étage", "B 170 cm", "yard", "E 180 cm", "Yard",
            "A 170 cm", "F 190 cm")
    }

    @Test func twoCopiesMakeOneDepartment() async throws {
        let copies = [try await app.open(), try await app.open()]
        for (copy, name) in zip(copies, ["Rigger", "Welder"]) {
            try add([name, "170", "", "Yard"], in: copy)
            try await copy.wait(forRows: "Yard", "> \(name) 170 cm")
        }
        for copy in copies { try await copy.quit() }
        #expect(try await placements() == ["Rigger|Yard", "Welder|Yard", "1"])
    }

    @Test(arguments: [true, false]) func aDepartmentThatOneCopyEndsStaysForTheOthersNewcomer(endsFirst: Bool)
        async throws
    {
        let ending = try await app.open()
        try add(["Rigger", "160", "", "Yard"], in: ending)
        try ending.type("s")
        try await ending.wait(for: "Saved.")
        let joining = try await app.open()
        try add(["Welder", "185", "", "Yard"], in: joining)
        try await joining.wait(for: "> Welder")
        // The form makes this copy read who is in the department, before the other has saved.
        try ending.press(.enter, .end, .enter)
        try ending.answer("Office")
        try ending.type("o")
        try await ending.wait(forRows: "Office", "> Rigger 160 cm")
        for copy in endsFirst ? [ending, joining] : [joining, ending] { try await copy.quit() }
        #expect(try await placements() == ["Rigger|Office", "Welder|Yard", "2"])
    }

    @Test func saysWhichChangesAnotherCopysDeletionHasBeaten() async throws {
        let staff = try await app.open()
        try staff.type("a\nRigger\noa\nWelder\nos\n\n 2\no")
        try await staff.wait(forRows: "Rigger 170 cm", "> Welder 2 170 cm")
        let other = try await app.open()
        try other.type("dd")
        try await other.quit()
        try staff.type("s")
        try await staff.wait(for: "Saved, except for Welder 2, whom another copy has deleted.")
        try staff.type("\n")
        try await staff.wait { $0.contains("Another copy has deleted that employee.") && $0.contains("  No employees") }
    }

    /// Each employee with their department, and then the number of departments.
    private func placements() async throws -> [String] {
        try await app.sql(
            """
            SELECT e.ZNAME, d.ZNAME FROM ZEMPLOYEE e LEFT JOIN ZDEPARTMENT d ON d.Z_PK = e.ZDEPARTMENT ORDER BY 1;
            SELECT count(*) FROM ZDEPARTMENT
            """)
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
