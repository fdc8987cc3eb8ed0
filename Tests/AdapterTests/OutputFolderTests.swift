import Foundation
import Testing

struct OutputFolderTests {
    private static let model: String = Project.model(#"<entity name="Item" codeGenerationType="class"/>"#)

    private let project: Project

    init() throws {
        project = try Project([
            "App/A.swift": "let a = 1", "App/B.swift": "let b = 1",
            "App/M.xcdatamodeld/1.xcdatamodel/contents": Self.model,
            "App/M.xcdatamodeld/2.xcdatamodel/contents": Self.model,
        ])
        try project.adapt()
    }

    /// The outputs that the next run writes, told by dates that are first set far back.
    private func rewritten() throws -> [String] {
        let past = Date(timeIntervalSince1970: 1000)
        for path in try project.outputs() {
            try FileManager.default.setAttributes([.modificationDate: past], ofItemAtPath: project.path("Out/\(path)"))
        }
        try #require(try project.adapt().status == .success)
        return try project.outputs().filter {
            try FileManager.default.attributesOfItem(atPath: project.path("Out/\($0)"))[.modificationDate] as? Date
                != past
        }
    }

    @Test func onlyWhatChangedIsWritten() throws {
        #expect(try rewritten() == [])
        try project.write("let b = 2", to: "App/B.swift")
        #expect(try rewritten() == ["B.adapted.swift"])
        try project.write(Project.model(#"<entity name="Old"/>"#), to: "App/M.xcdatamodeld/1.xcdatamodel/contents")
        #expect(try rewritten() == ["M.momd", "M.momd/1.mom", "M.momd/VersionInfo.plist"])
    }

    @Test func staleOutputsGoAndOtherFilesStay() throws {
        try project.write("mine", to: "Out/Mine.swift")
        try project.remove("App/A.swift")
        try project.remove("App/M.xcdatamodeld/1.xcdatamodel")
        try project.adapt()
        #expect(try project.outputs().filter { $0.hasSuffix(".mom") } == ["M.momd/2.mom"])
        try project.remove("App/M.xcdatamodeld")
        try project.adapt()
        #expect(try project.outputs() == ["B.adapted.swift", "Mine.swift"])
    }

    @Test func aFileOfTheUsersIsNeverReplaced() throws {
        try project.write("print(1)", to: "App/main.swift")
        try project.write("mine", to: "Out/main.swift")
        #expect(try project.adapt().messages.contains("not the adapter's to replace"))
        #expect(try project.read("Out/main.swift") == "mine")
    }

    @Test func outputsAreNotTakenForSources() throws {
        for _ in 1...2 { #expect(try project.adapt(into: "App/Made").status == .success) }
        #expect(try rewritten() == [])
        #expect(try project.adapt(into: "App").status == .wrongUsage)
    }

    @Test func aFailedRunChangesNothing() throws {
        try project.write("let a = 2", to: "App/A.swift")
        try project.write("<model>", to: "App/M.xcdatamodeld/1.xcdatamodel/contents")
        #expect(try project.adapt().status == .failure)
        #expect(try project.read("Out/A.adapted.swift").contains("let a = 1"))
    }
}
