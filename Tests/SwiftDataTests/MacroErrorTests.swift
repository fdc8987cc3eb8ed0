import Foundation
import OpenCoreDataTestSupport
import Testing

@Suite struct MacroErrorTests {
    /// The compiler's errors in the source, without the file's name.
    private func errors(in source: String) throws -> [String] {
        let (directory, built) = (try TemporaryDirectory(), Bundle.main.bundleURL.path)
        try Data(source.utf8).write(to: directory.file("A.swift"))
        let sources = try FileManager.default.contentsOfDirectory(atPath: Repository.file("Sources").path)
        let (compiler, pipe) = (Process(), Pipe())
        compiler.executableURL = URL(filePath: "/usr/bin/env")
        compiler.arguments =
            ["swiftc", "-typecheck", "-swift-version", "6", "-diagnostic-style", "llvm", "-I", "\(built)/Modules"]
            + ["-load-plugin-executable", "\(built)/OpenCoreDataMacros-tool#OpenCoreDataMacros"]
            + sources.map { "-I\(Repository.file("Sources/\($0)").path)" } + [directory.file("A.swift").path]
        compiler.standardError = pipe
        try compiler.run()
        let output = String(decoding: try pipe.fileHandleForReading.readToEnd() ?? Data(), as: UTF8.self)
        return output.matches(of: /A\.swift:(\d+):\d+: error: (.*)/).map { "\($0.1) \($0.2)" }
    }

    @Test func whatCannotBeStoredIsAnErrorAtItsOwnLineWithTheWayOut() throws {
        let found = try errors(
            in: """
                import SwiftData
                @Model final class Item {
                    var fine: Int = 0
                    var action: () -> Void = {}
                    lazy var late = 1
                    var a = 1, b = 2
                    @Attribute(.ephemeral) var mood: Int
                    init() { mood = 0 }
                }
                @Model struct Value {}
                @Model final class Box<Content> { init() {} }
                @Model final class Bare {}
                struct Screen { @Query var items: [Item] }
                """)
        let expected = [
            4: "Make it Codable", 5: "mark it @Transient", 6: "a var of its own", 7: "Give it an initial value",
            10: "needs a class", 11: "Name the types", 12: "needs an initializer", 13: "results(for:)",
        ]
        for (line, advice) in expected {
            #expect(found.contains { $0.hasPrefix("\(line) ") && $0.contains(advice) }, "Line \(line): \(found)")
        }
        #expect(Set(found.compactMap { Int($0.prefix { $0 != " " }) }) == Set(expected.keys))
    }
}
