import Foundation
import Testing

@Suite struct StackTests {
    static let apps: [String] = ["Lists", "Done", "Photos", "Staff"]

    @Test(arguments: apps) func saysThatItNeedsATerminal(name: String) async throws {
        let app = try App(name)
        let session = try TerminalSession(
            "sh", ["-c", #""$0" </dev/null >/dev/null"#, TerminalSession.program(name)],
            environment: ["XDG_DATA_HOME": app.home.url.path])
        #expect(try await session.waitForExit() == 1)
        #expect(try session.lines().joined().contains("terminal"))
        let folder = try FileManager.default.attributesOfItem(atPath: app.home.file(name).path)
        #expect(folder[.posixPermissions] as? Int == 0o700)
    }

    @Test(arguments: apps) func explainsItselfWithoutMakingAStore(name: String) async throws {
        let app = try App(name)
        let (help, mistake) = (try app.start("--help"), try app.start("--halp"))
        #expect(try await help.waitForExit() == 0 && help.lines()[0].hasPrefix("Usage: \(name) ["))
        #expect(try await mistake.waitForExit() == 2)
        #expect(try mistake.lines()[0] == #"\#(name): There is no option "--halp". See \#(name) --help."#)
        #expect(!FileManager.default.fileExists(atPath: app.home.file(name).path))
    }

    @Test(arguments: apps) func keepsAStoreThatItCannotOpen(name: String) async throws {
        let app = try App(name)
        let contents = Data(String(repeating: "This is no database. ", count: 100).utf8)
        try FileManager.default.createDirectory(
            at: app.store.deletingLastPathComponent(), withIntermediateDirectories: true)
        try contents.write(to: app.store)
        let session = try app.start()
        #expect(try await session.waitForExit() == 1)
        #expect(try session.lines().joined().contains("Cannot open"))
        #expect(try Data(contentsOf: app.store) == contents)
    }

    @Test func keepsChangesThatItCannotSaveYet() async throws {
        let app = try App("Done")
        let session = try await app.open()
        try await app.sql("CREATE TRIGGER refuse BEFORE INSERT ON ZTODO BEGIN SELECT RAISE(ABORT, 'refused'); END")
        try session.type("aMilk\n")
        try await session.wait(for: "Not saved yet.")
        try session.type("q")
        try await session.wait(for: "Quit anyway")
        try await app.sql("DROP TRIGGER refuse")
        try await session.quit()
        #expect(try await app.sql("SELECT ZNAME FROM ZTODO") == ["Milk"])
    }
}
