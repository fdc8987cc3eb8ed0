import Foundation
import OpenCoreDataSchema
import Testing

struct ModelCompilingTests {
    private static let contents: String = "App/M.xcdatamodeld/M.xcdatamodel/contents"

    @Test func aBundleGetsEveryVersionAndItsVersionInfo() throws {
        let project = try Project([
            Self.contents: Project.model(#"<entity name="Item" representedClassName=".Thing"/>"#),
            "App/M.xcdatamodeld/M 2.1.xcdatamodel/contents": Project.model(#"<entity name="Later"/>"#),
            "App/M.xcdatamodeld/.xccurrentversion": Project.mark(current: "M"),
        ])
        #expect(try project.adapt().messages == "")
        let compiled = try ModelFile(at: project.url("Out/M.momd"))
        #expect(compiled.versions.map(\.url.lastPathComponent) == ["M.mom", "M 2.1.mom"])
        let current = try Schema(compiled.current.load())
        #expect(current.entities.map(\.definition.className) == ["App.Thing"])

        let data = try Data(contentsOf: project.url("Out/M.momd/VersionInfo.plist"))
        let info = try #require(try PropertyListSerialization.propertyList(from: data, format: nil) as? [String: Any])
        #expect(info["NSManagedObjectModel_CurrentVersionName"] as? String == "M")
        let hashes = try #require(info["NSManagedObjectModel_VersionHashes"] as? [String: [String: Data]])
        #expect(hashes["M"] == current.entityHashes)
        #expect(hashes["M 2.1"]?.keys.sorted() == ["Later"])
        #expect((info["NSManagedObjectModel_VersionChecksums"] as? [String: String])?["M"] == current.versionChecksum)
    }

    @Test func aBrokenMarkIsAWarningThatNamesTheVersionTaken() throws {
        let mark = "App/M.xcdatamodeld/.xccurrentversion"
        let project = try Project([
            Self.contents: Project.model(""), "App/M.xcdatamodeld/M 2.xcdatamodel/contents": Project.model(""),
            mark: Project.mark(current: "Gone"),
        ])
        let outcome = try project.adapt()
        #expect(outcome.status == .success && outcome.messages.hasPrefix("\(project.path(mark)):1:1: warning: "))
        #expect(outcome.messages.contains(#""M 2" is taken"#))
        let compiled = try ModelFile(at: project.url("Out/M.momd"))
        #expect(compiled.current.name == "M 2" && compiled.isCurrentGuessed)
    }

    @Test func aLoneVersionBecomesOneFile() throws {
        let project = try Project(["App/M.xcdatamodel/contents": Project.model(#"<entity name="Item"/>"#)])
        try project.adapt()
        #expect(try project.outputs() == ["M.classes.swift", "M.mom"])
        #expect(try ModelFile(at: project.url("Out/M.mom")).current.load().entities.map(\.name) == ["Item"])
    }

    @Test(arguments: [
        (#"<attribute name="a" attributeType="Strang"/>"#, "unknown attributeType"),
        (#"<attribute name="a" attributeType=String/>"#, "not well formed"),
        (#"<attribute name="a"/>"#, "Item.a has no storable type"),
        (#"<attribute name="title" attributeType="String"/>"#, "Item.title is declared twice"),
        (#"<relationship name="r" destinationEntity="Othr"/>"#, "Othr, the destination of Item.r"),
        (#"<relationship name="r" destinationEntity="Item" inverseName="title"/>"#, "the inverse of Item.r"),
        (#"</entity><entity name="Child" parentEntity="Othr">"#, "the parent of Child"),
        (#"</entity><entity name="Other">"#, "two entities are named Other"),
    ])
    func aFaultIsReportedAtItsLine(element: String, cause: String) throws {
        let entities = """
            <entity name="Other"/>
            <entity name="Item">
            <attribute name="title" attributeType="String"/>
            \(element)
            </entity>
            """
        let project = try Project([Self.contents: Project.model(entities)])
        let outcome = try project.adapt()
        #expect(outcome.status == .failure)
        #expect(outcome.messages.hasPrefix("\(project.path(Self.contents)):5:1: error: The model "))
        #expect(outcome.messages.contains(cause))
    }

    @Test(arguments: [("M", "warning"), ("Old", "error")])
    func anXcode3VersionIsLeftOutUnlessItIsCurrent(current: String, severity: String) throws {
        let project = try Project([
            Self.contents: Project.model(""), "App/M.xcdatamodeld/Old.xcdatamodel/elements": "bplist00",
            "App/M.xcdatamodeld/.xccurrentversion": Project.mark(current: current),
        ])
        let outcome = try project.adapt()
        #expect(outcome.messages.contains(":1:1: \(severity): ") && outcome.messages.contains("Xcode 3"))
        #expect(outcome.status == (severity == "error" ? .failure : .success))
    }

    @Test func twoModelsOfOneNameAreAnError() throws {
        let project = try Project([
            Self.contents: Project.model(""), "App/Sub/M.xcdatamodel/contents": Project.model(""),
        ])
        #expect(try project.adapt().messages.contains("has the same name"))
    }
}
