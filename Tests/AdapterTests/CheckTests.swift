import Foundation
import OpenCoreDataCommandLine
import Testing

@testable import OpenCoreDataAdapter

struct CheckTests {
    /// The names that are reported.
    private func findings(_ source: String, importable: Set<String> = []) -> [String] {
        PortabilityCheck(importableModules: importable).findings(in: [SourceFile(path: "A.swift", text: source)])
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
        (
            "class A: B { override class func automaticallyNotifiesObservers(forKey a: String) {} }",
            "automaticallyNotifiesObservers"
        ),
        ("try container.initializeCloudKitSchema()", "initializeCloudKitSchema"),
        ("center.post(name: .NSPersistentStoreUbiquitousContentChanged)", "NSPersistentStoreUbiquitousContentChanged"),
    ])
    func aUseIsFound(source: String, name: String) {
        #expect(findings(source) == [name])
    }

    @Test(arguments: [
        "import UIKit\nimport SwiftUI\nimport Combine\nimport CloudKit\nimport os\nlet a: UInt = UID + CGFloat(1)",
        "// UIColor\n/* objc_msgSend */ let a = \"NSAtomicStore\"",
        "import os.log\nlet a = Logger(); os_log(b); let c = NSPersistentCloudKitContainer(name: b)",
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
        #expect(findings("#if os(macOS)\ntypealias UIColor = NSColor\n#endif\nvar a: UIColor") == ["UIColor"])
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
        #expect(outcome.status == .success && outcome.output == "")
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
            member.modifiers.has("public", "open")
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
