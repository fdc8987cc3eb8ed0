import Foundation
import OpenCoreDataCommandLine
import Testing

@testable import OpenCoreDataAdapter

struct CheckTests {
    /// The names that are reported.
    private func findings(_ source: String, importable: Set<String> = []) -> [String] {
        NameCheck(importableModules: importable).findings(in: [SourceFile(path: "A.swift", text: source)])
            .filter { $0.severity != .note }
            .map { String($0.message.prefix { $0 != " " }) }
    }

    @Test(arguments: [
        ("class A { @Published var a = 0 }", "Published"),
        ("center.publisher(for: .saved)", "publisher"),
        ("import Combine\nlet a = Just(1)", "Just"),
        ("let a = UIColor.red", "UIColor"),
        ("import UIKit\nstruct UIImage {}\nvar a: UIKit.UIImage?", "UIImage"),
        ("var a: [NSImage]", "NSImage"),
        ("import SwiftUI\nstruct A: View {}", "View"),
        ("import OSLog\nlet a = OSLogStore.local()", "OSLogStore"),
        (#"let a = "\(CKRecord.self)""#, "CKRecord"),
        ("import CryptoKit", "CryptoKit"),
        ("objc_getAssociatedObject(self, &key)", "objc_getAssociatedObject"),
        ("a.perform(#selector(b))", "perform"),
        ("a.responds(to: b)", "responds"),
        ("import MachO", "MachO"),
        ("#if os(iOS)\nlet a = 1\n#elseif os(macOS)\nlet a = 2\n#endif", "#if"),
    ])
    func aUseIsFound(source: String, name: String) {
        #expect(findings(source) == [name])
    }

    @Test(arguments: [
        "import UIKit\nimport SwiftUI\nimport Combine\nimport CloudKit\nimport os\nlet a: UInt = UID + CGFloat(1)",
        "// UIColor\n/* objc_msgSend */ let a = \"NSAtomicStore\"",
        "import os.log\nlet a = Logger(); os_log(b); let c = NSPersistentCloudKitContainer(name: b)",
        "#if !os(Linux)\nlet a = 1\n#endif\n#if os(iOS)\nimport UIKit\n#endif\n#if canImport(UIKit)\nlet b = 1\n#endif",
        "struct UIState {}\nvar a: UIState",
        "#if os(Linux)\ntypealias UIColor = Int\n#endif\nvar a: UIColor",
        "import SwiftUI\nfunc f<View>(_ object_id: View) { print(object_id, row.class_name) }",
        "let a = Logger(); struct B: View {}",
        "import UIKit\nclass A: UIManagedDocument { var state: UIDocument.State }",
        "node.parent = other; editor.undo(); context.perform {}; center.addObserver(self, selector: #selector(a))",
        "struct Bus { func publisher(for a: Int, b: Int = 0) {} }\nbus.publisher(for: 1)",
    ])
    func whatPortsIsNotAFinding(source: String) {
        #expect(findings(source) == [])
    }

    @Test(arguments: [
        ("os(iOS)", ["UIElse"]), ("canImport(UIKit)", ["UIElse"]), ("!os(Linux)", ["UIElse"]),
        ("os(macOS) || targetEnvironment(macCatalyst)", ["UIElse"]), ("DEBUG && (os(iOS) || os(tvOS))", ["UIElse"]),
        ("!os(watchOS)", ["UIThen"]), ("canImport(CoreData)", ["UIThen"]), ("DEBUG || os(Linux)", ["UIThen"]),
        ("DEBUG", ["UIThen", "UIElse"]), ("os(iOS) && A || B", ["UIThen", "UIElse"]),
        ("canImport(Mine)", ["UIThen", "UIElse"]),
    ])
    func onlyBranchesThatLinuxMayCompileCount(condition: String, names: [String]) {
        #expect(findings("#if \(condition)\nUIThen()\n#else\nUIElse()\n#endif") == names)
    }

    @Test func aDeclarationThatLinuxSkipsHidesNothing() {
        #expect(findings("#if os(macOS)\ntypealias UIColor = NSColor\n#endif\nvar a: UIColor") == ["#if", "UIColor"])
    }

    @Test func aStandInModuleSuppliesItsNames() {
        #expect(findings("import UIKit\nvar a: UIColor", importable: ["UIKit"]) == [])
    }

    @Test func combineIsFineInAPackageWithOpenCombine() throws {
        let project = try Project([
            "App/A.swift": "import Combine\nvar a: AnyCancellable?", "Package.swift": "// OpenCombine",
        ])
        #expect(try project.check().status == .failure)
        try project.write(#".product(name: "OpenCombine", package: "OpenCombine")"#, to: "Package.swift")
        let outcome = try project.check()
        #expect(outcome.output == "")
        // The package is not there to compile with, so the check does not vouch for the target.
        #expect(outcome.status == .failure && outcome.messages.contains("the target was not compiled"))
    }

    @Test func theCompilerHasTheLastWord() throws {
        let project = try Project([
            "App/A.swift":
                "import UIKit\nstruct Row { let objectWillChange = 1 }\nfunc f(_ row: Row) { _ = Bundle.module }",
            // Only the compiler can tell that this is the user's own type, and this the user's own method.
            "App/B.swift": "func g<T>(_ value: T, sink: (_ receiveValue: Int) -> Void) {}\nenum NSImageSize {}",
        ])
        let clean = try project.check()
        #expect(clean.status == .success && clean.messages == "The target compiles.\n")
        #expect(clean.lines.count == 1 && clean.output.contains("A.swift:1:8: note: UIKit is not on Linux"))
        try project.write(
            "var store: NSAtomicStore?\nvar color: UIColor?\nvar exception: NSProxy?", to: "App/C.swift")
        let messages = try project.check().lines.dropFirst().map { $0.split(separator: ": error: ")[1] }
        try #require(messages.count == 3)
        #expect(messages[0] == "'NSAtomicStore' is unavailable: Use a SQLite, in-memory or incremental store.")
        #expect(messages[1].hasPrefix("UIColor is from UIKit") && messages[2].contains("'NSProxy'"))
    }

    @Test(arguments: [
        "@NSManaged var name: Strng?", "@objc var name: Strng { fatalError() }", "@objc func take(_ a: Strng) {}",
        "@objc var rank: Int { if isFault { return 1 } }", "@objc var rank = unknown",
    ])
    func oneMistakeGivesOneError(member: String) throws {
        let project = try Project([
            "App/A.swift": "@objc(Item) class Item: NSManagedObject {\n\(member)\n}",
            "App/B.swift": "class Part: Item {}",
        ])
        let lines = try project.check().lines
        #expect(lines.count == 1 && lines[0].contains("App/A.swift:2:"), "\(lines)")
    }

    @Test func findingsOfEveryKindComeByFileAndLine() throws {
        let project = try Project([
            "App/B.swift": "\n  var a: UIImage\nlet b = #keyPath(1)\nvar c: CKNote",
            "App/Bad.xcdatamodel/contents": "\n<model>",
            "App/M.xcdatamodel/contents": Project.model(
                """
                <entity name="CKNote" codeGenerationType="class">
                <attribute name="tint" attributeType="Transformable" customClassName="UIColor"/></entity>
                """),
        ])
        let outcome = try project.check()
        #expect(outcome.status == .failure && outcome.messages == "4 findings.\n")
        let places = outcome.lines.map { $0.trimmingPrefix(project.path("App") + "/").split(separator: ":").prefix(2) }
        #expect(
            places.map { $0.joined(separator: ":") } == [
                "B.swift:2", "B.swift:3", "Bad.xcdatamodel/contents:2", "M.xcdatamodel/contents:3",
            ])
        #expect(
            outcome.lines.first?.contains(":2:10: error: UIImage is from UIKit, which Linux lacks. Declare") == true)
    }

    @Test func nothingThatTheLibraryHasIsListedAsMissing() throws {
        let sources = URL(path: #filePath + "/../../../Sources")
        let lists = MissingAPI.all.map { (names: NameList($0.names), members: NameList($0.members)) }
        let documents = try ["CoreData", "OpenCoreDataFoundation"]
            .flatMap { try PortedTarget(folder: sources.child($0)).sources }
            .map { Document(SourceFile(path: $0.url.path, text: try $0.url.sourceText())) }
        let index = TargetIndex(documents)
        try #require(index.typeNames.contains("NSManagedObjectContext"))
        #expect(index.typeNames.filter { name in lists.contains { $0.names.matches(name) } } == [])
        let present = index.members.filter { member in
            member.modifiers.has("public", "open") && !member.attributes.isRetired
                && lists.map(\.members)
                    .contains { $0.matches(member.name, signature: member.method?.fullName ?? "") }
        }
        #expect(present.map(\.name) == [])
    }

    @Test func findingsFailTheCheckEvenIfNobodyReadsThem() async {
        await #expect(processExitsWith: .exitCode(1)) {
            signal(SIGPIPE, SIG_IGN)
            exit(try CheckTests.checkIntoClosedPipe())
        }
    }

    private static func checkIntoClosedPipe() throws -> Int32 {
        let (project, pipe) = (try Project(["App/A.swift": "let color = UIColor.red"]), Pipe())
        defer { withExtendedLifetime(project) {} }
        try pipe.fileHandleForReading.close()
        let closed = Output(pipe.fileHandleForWriting)
        return AdapterProgram(output: closed, messages: closed).run([project.path("App"), "--check"]).rawValue
    }
}
