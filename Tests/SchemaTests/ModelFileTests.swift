import Foundation
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

final class ModelFileTests {
    private let directory: TemporaryDirectory

    init() throws { directory = try TemporaryDirectory() }

    private func write(_ data: some Sequence<UInt8>, to path: String) throws {
        let url = directory.file(path)
        try FileManager.default.createDirectory(at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
        try Data(data).write(to: url)
    }

    /// Each version has one entity of its own name.
    private func writeVersions(_ names: String...) throws {
        for name in names {
            try write(modelXML("<entity name=\"\(name)\"/>").utf8, to: "App.xcdatamodeld/\(name).xcdatamodel/contents")
        }
    }

    private func mark(current name: String) throws {
        let list = ["_XCCurrentVersionName": "\(name).xcdatamodel"]
        let data = try PropertyListSerialization.data(fromPropertyList: list, format: .xml, options: 0)
        try write(data, to: "App.xcdatamodeld/.xccurrentversion")
    }

    private func open(_ path: String = "App.xcdatamodeld") throws -> ModelFile {
        try ModelFile(at: URL(fileURLWithPath: "\(directory.url.path)/\(path)"))
    }

    @Test func versionsComeInNaturalOrderWithoutLitter() throws {
        try writeVersions("App 10", "App", "App 2", "App 1.5")
        try write([0], to: "App.xcdatamodeld/._App.xcdatamodel")
        try write([0], to: "App.xcdatamodeld/Removed.xcdatamodel/.DS_Store")
        try write([0], to: "App.xcdatamodeld/README")
        #expect(try open().versions.map(\.name) == ["App", "App 1.5", "App 2", "App 10"])
    }

    @Test func theMarkedVersionIsCurrentOrElseTheLast() throws {
        try writeVersions("V1", "V2", "V10")
        #expect(try open().current.name == "V10")
        for (marked, current) in [("V2", "V2"), ("v1", "V1"), ("Gone", "V10")] {
            try mark(current: marked)
            #expect(try open().current.load().entities.map(\.name) == [current])
        }
        try write("<<<<<<< HEAD".utf8, to: "App.xcdatamodeld/.xccurrentversion")
        #expect(try open().current.name == "V10")
    }

    @Test(arguments: [
        "App.xcdatamodeld/", "App.xcdatamodeld/V1.xcdatamodel/", "App.xcdatamodeld/V1.xcdatamodel/contents", "link",
        "link/V1.xcdatamodel",
    ])
    func everySpellingOfAPathOpens(path: String) throws {
        try writeVersions("V1")
        try FileManager.default.createSymbolicLink(
            atPath: directory.file("link").path, withDestinationPath: "App.xcdatamodeld")
        #expect(try open(path).versions.map(\.name) == ["V1"])
        #expect(try open(path).current.load().entities.map(\.name) == ["V1"])
    }

    @Test(arguments: ["App.momd", "App.momd/V1.mom", "App.momd/V1.mom/", "App.momd/V1.omo"])
    func compiledModelsOpen(path: String) throws {
        let model = try readModel(libraryXML)
        try write(model.archived(), to: "App.momd/V1.mom")
        try write(ModelDefinition().archived(), to: "App.momd/V2.mom")
        try write("momv2$".utf8, to: "App.momd/V1.omo")
        let info = ["NSManagedObjectModel_CurrentVersionName": "V1"]
        try write(
            PropertyListSerialization.data(fromPropertyList: info, format: .binary, options: 0),
            to: "App.momd/VersionInfo.plist")
        #expect(try open(path).current.load() == model)
    }

    @Test func anArchiveConvertedToXMLOpens() throws {
        let model = try readModel(libraryXML)
        let object = try PropertyListSerialization.propertyList(from: model.archived(), format: nil)
        try write(PropertyListSerialization.data(fromPropertyList: object, format: .xml, options: 0), to: "App.mom")
        #expect(try open("App.mom").current.load() == model)
    }

    @Test func anXcode3VersionFailsAloneAndNamesTheWayOut() throws {
        try writeVersions("V1")
        try write("bplist00".utf8, to: "App.xcdatamodeld/V2.xcdatamodel/elements")
        #expect(try open().versions.map(\.isXcode3Binary) == [false, true])
        #expect(try open().current.name == "V1")
        try mark(current: "V2")
        let message = try failure { try open().current.load() }
        #expect(
            message.contains("V2.xcdatamodel") && message.contains("Xcode 3") && message.contains("Open it in Xcode"))
    }

    @Test(arguments: [
        ("", "empty"), ("plain text", "line 1"), ("SQLite format 3\0", "SQLite database"), ("bplist00", "damaged"),
        ("<html/>", "not <model>"), ("<plist><dict/></plist>", "not a keyed archive"),
        (modelXML("<entity/>"), "line 3"),
    ])
    func aFileThatIsNoModelIsNamed(contents: String, cause: String) throws {
        try write(contents.utf8, to: "Bad.mom")
        let message = try failure { try open("Bad.mom").current.load() }
        #expect(message.contains("Bad.mom") && message.contains(cause), "\(message)")
    }

    @Test func aMissingOrEmptyBundleIsNamed() throws {
        #expect(
            try failure { try open() }.hasSuffix("App.xcdatamodeld: The model cannot be read. There is no such file."))
        try write([0], to: "App.xcdatamodeld/README")
        #expect(try failure { try open() }.contains("App.xcdatamodeld: No model is here"))
    }
}
