import Foundation
import OpenCoreDataSchema
import Testing

/// Builds a package with the plugin again and again. The first build compiles the library and takes minutes, unless
/// `SWIFT_FLAGS` names a scratch path that has it already.
@Suite(.enabled(if: ProcessInfo.processInfo.environment["COREDATA_BUILDS"] != nil, "COREDATA_BUILDS is not set"))
struct PluginBuildTests {
    private static let root: String = URL(fileURLWithPath: #filePath + "/../../..").standardizedFileURL.path

    private static let manifest: String = """
        // swift-tools-version: 5.9
        import PackageDescription
        let package = Package(name: "User", targets: [.executableTarget(name: "App", path: "App")])
        package.dependencies.append(.package(name: "OpenCoreData", path: "\(root)"))
        for target in package.targets {
            target.dependencies.append(.product(name: "CoreData", package: "OpenCoreData"))
            target.plugins = [.plugin(name: "CoreDataPlugin", package: "OpenCoreData")]
            target.sources = ["Linux.swift"]
            target.resources = [.copy("Listed.cdm")]
            target.swiftSettings = ["InternalImportsByDefault", "MemberImportVisibility", "DynamicActorIsolation"]
                .map { .enableUpcomingFeature($0) }
        }
        """

    private static let program: String = """
        @main struct App {
            static func main() async throws {
                let isNamed = await Task.detached { NSPredicate(format: "name == 'x'").evaluate(with: Tag()) }.value
                precondition(isNamed)
                let files = try FileManager.default.subpathsOfDirectory(atPath: Bundle.module.bundlePath)
                print(files.sorted().joined(separator: " "), Item.fetchRequest().entityName ?? "", terminator: "")
            }
        }
        """

    private static let model: String = Project.model(
        #"<entity name="Item" codeGenerationType="class"><attribute name="id" attributeType="UUID"/></entity>"#)

    private let project: Project

    init() throws {
        project = try Project([
            "Package.swift": Self.manifest, "App/App.swift": Self.program, "App/View.swift": "import SwiftUI",
            "App/Linux.swift": "// coredata-adapt: .\n// coredata-adapt: !View.swift\n// coredata-adapt: ../Far\n",
            "Far/A.swift": "let a = 1", "Far/M.xcdatamodeld/1.xcdatamodel/contents": Self.model,
            "Extra/E.swift": "let e = 1",
            // It does not import CoreData, and is reached by key from another thread.
            "App/Tag.swift": #"import Foundation; class Tag: NSObject { @objc var name: String { "x" } }"#,
        ])
        for name in ["Listed", "Loose"] { try project.write(MappingDefinition().archive(), to: "App/\(name).cdm") }
    }

    private func run(_ words: [String]) throws -> String {
        let (process, pipe) = (Process(), Pipe())
        process.executableURL = URL(fileURLWithPath: "/usr/bin/env")
        process.arguments = words
        (process.standardOutput, process.standardError) = (pipe, pipe)
        try process.run()
        defer { process.waitUntilExit() }
        return String(decoding: try pipe.fileHandleForReading.readToEnd() ?? Data(), as: UTF8.self)
    }

    /// The tests that run this one may hold the lock of a shared scratch path.
    private func build(_ options: [String] = []) throws -> String {
        let flags = (ProcessInfo.processInfo.environment["SWIFT_FLAGS"] ?? "").split(separator: " ").map(String.init)
        return try run(["swift", "build", "--package-path", project.path(""), "--ignore-lock"] + flags + options)
    }

    /// The log of a build that must succeed without a warning.
    @discardableResult
    private func cleanBuild(_ options: String...) throws -> String {
        let log = try build(options)
        try #require(log.contains("Build complete") && !log.contains("warning:"), "\(log)")
        return log
    }

    private func product(_ path: String) throws -> URL {
        URL(fileURLWithPath: try build(["--show-bin-path"]).trimmingCharacters(in: .newlines) + "/" + path)
    }

    private func printed() throws -> String { try run([product("App").path]) }

    private func checkMappingModels() throws {
        let path = "Far/Step.xcmappingmodel/xcmapping.xml"
        func firstMapping() throws -> String? {
            try MappingFile(at: product("User_App.resources/Step.cdm")).definition.entities.first?.name
        }
        try project.write(Project.portedAppFile("Pantry1To2.xcmappingmodel/xcmapping.xml"), to: path)
        #expect(try build().contains("Step.xcmappingmodel:1:1: warning: The source of this mapping model"))
        #expect(try firstMapping() == "ItemToItem")
        try project.write(
            project.read(path).replacing(/"entitymappings" idrefs="\w+/, with: #""entitymappings" idrefs=""#), to: path)
        #expect(try build().contains("Build complete"))
        #expect(try firstMapping() == "Shelf")
    }

    @Test func eachChangeIsNoticedAndNoChangeDoesNoWork() throws {
        // A shared scratch path holds the plan of another package.
        try cleanBuild("--disable-build-manifest-caching")
        try cleanBuild()
        #expect(try printed() == "Listed.cdm Loose.cdm M.momd M.momd/1.mom M.momd/VersionInfo.plist Item")
        // SwiftPM starts to reuse its plan with the third build.
        try cleanBuild()
        #expect(try !cleanBuild().contains(/Planning|Adapting|Compiling App|Linking/))

        try project.write("let a = 1", to: "Far/A.swift")
        #expect(try !cleanBuild().contains("Compiling App"))
        #expect(try !cleanBuild().contains("Adapting"))

        try project.remove("Far/A.swift")
        try project.write("let a = 1", to: "Far/B.swift")
        #expect(try cleanBuild().contains("B.adapted.swift"))

        try project.remove("Far/M.xcdatamodeld/1.xcdatamodel")
        try project.write(Self.model, to: "Far/M.xcdatamodeld/2.xcdatamodel/contents")
        try cleanBuild()
        #expect(try printed() == "Listed.cdm Loose.cdm M.momd M.momd/2.mom M.momd/VersionInfo.plist Item")

        try project.write(project.read("App/Linux.swift") + "// coredata-adapt: ../Extra\n", to: "App/Linux.swift")
        #expect(try build().contains("Build again"))
        #expect(try cleanBuild().contains("E.adapted.swift"))

        try checkMappingModels()

        try project.write("\nlet e: String = 1", to: "Extra/E.swift")
        #expect(try build().contains("\(project.path("Extra/E.swift")):2:17: error:"))

        try project.write(project.read("App/Linux.swift") + "// coredata-adapt: Gone\n", to: "App/Linux.swift")
        #expect(try build().contains("Linux.swift:5:1: error: \"Gone\" does not exist"))

        try project.write("// coredata-adapt: .", to: "App/Linux.swift")
        try project.write(Self.manifest.replacing(#"target.sources = ["Linux.swift"]"#, with: ""), to: "Package.swift")
        let log = try build()
        #expect(log.contains("App.swift would be compiled twice") && !log.contains("Compiling App"), "\(log)")
    }
}
