import Foundation
import Testing

@Suite struct PhotosTests {
    private let app: App

    init() throws { app = try App("Photos") }

    @Test func importsSearchesAndCounts() async throws {
        var photos = try await openWithSample()
        try photos.type("/CAFE")
        try await photos.wait(forRows: "> Café-lens 2 photos ›")
        try await photos.escape(to: "harbour-cam")
        try photos.type("r")
        try await photos.wait(forRows: "> harbour-cam 3 photos ›", "山-drone 2 photos ›")
        try photos.type("\nd")
        try await photos.wait(for: "> Fog over the jetty")
        try await photos.escape(to: "Photographers")
        try await photos.wait(forRows: "> 山-drone 2 photos ›")
        try await photos.terminate()

        photos = try await app.open()
        try await photos.wait(for: "山-drone")
        try await photos.wait(
            forRows: "> Café-lens 2 photos ›", "harbour-cam 2 photos ›", "moth-trap-7 1 photo ›", "山-drone 2 photos ›")
        try await photos.expectResizing(ofRowWith: "山-drone", endingIn: "2 photos ›")
        try photos.type("i\n")
        try await photos.wait(for: "3 photos")
        try photos.type("d")
        try await photos.quit()
        #expect(
            try await app.sql("SELECT count(*), sum(ZPHOTOCOUNT) FROM ZPHOTOGRAPHER; SELECT count(*) FROM ZPHOTO") == [
                "3|6", "6",
            ])
    }

    @Test func findsWhatEarlierBatchesOfAnImportMade() async throws {
        let records = (0..<1200).map { #"{"id": "\#($0 % 1100)", "title": "Frame", "photographer": "cam-\#($0 % 2)"}"# }
        let photos = try await app.open()
        try load("[\(records.joined(separator: ","))]", into: photos)
        try await photos.wait(forRows: "> cam-0 550 photos ›", "cam-1 550 photos ›")
    }

    @Test func aBadFileChangesNothing() async throws {
        let photos = try await openWithSample()
        let good = #"{"id": "new", "title": "New", "photographer": "new-cam", "date": "2024-03-02 06:10:00Z"}"#
        let files = [
            ("[\(good)", "not a JSON array"),
            (#"[\#(good), {"id": "x", "title": "X"}]"#, #"Photo 2 has no valid "photographer""#),
            (#"[\#(good), {"id": "x", "title": "X", "photographer": "y", "date": "May"}]"#, #"no valid "date""#),
            (#"[\#(good), {"id": "", "title": "X", "photographer": "y"}]"#, "Photo 2 has an empty"),
        ]
        for (json, message) in files {
            try load(json, into: photos)
            try await photos.wait(for: message)
        }
        try await photos.quit()
        #expect(try await app.sql("SELECT count(*) FROM ZPHOTO; SELECT count(*) FROM ZPHOTOGRAPHER") == ["8", "4"])
    }

    @Test func saysThatItImportedOnlyOnceThatIsOnDisk() async throws {
        let photos = try await app.open()
        try await app.sql("CREATE TRIGGER refuse BEFORE INSERT ON ZPHOTO BEGIN SELECT RAISE(ABORT, 'refused'); END")
        try photos.type("i\n")
        try await photos.wait(for: "Not saved yet.")
        try await app.sql("DROP TRIGGER refuse")
        try photos.type("i\n")
        try await photos.wait(for: "Imported 8")
        try photos.send(signal: SIGKILL)
        #expect(try await app.sql("SELECT count(*) FROM ZPHOTO") == ["8"])
    }

    @Test func asksBeforeQuittingDuringAnImport() async throws {
        // Reading a pipe that nobody writes to keeps the import waiting.
        let pipe = app.home.file("pipe").path
        try #require(mkfifo(pipe, 0o600) == 0)
        let photos = try await app.open()
        try photos.type("i\(pipe)\nq")
        try await photos.wait(for: "An import is running.")
        try photos.type("y")
        #expect(try await photos.waitForExit() == 0)
    }

    private func openWithSample() async throws -> TerminalSession {
        let photos = try await app.open()
        try photos.type("i\n")
        try await photos.wait(for: "Imported 8 from Sample.json.")
        return photos
    }

    private func load(_ json: String, into photos: TerminalSession) throws {
        let file = app.home.file("import.json")
        try Data(json.utf8).write(to: file)
        try photos.type("i\(file.path)\n")
    }
}
