import Foundation
import OpenCoreDataSchema
import Testing

struct MappingCompilingTests {
    private static let mapping: String = "App/Pantry1To2.xcmappingmodel"
    private static let first: String = "App/Pantry.xcdatamodeld/Pantry.xcdatamodel/contents"
    private static let second: String = "App/Pantry.xcdatamodeld/Pantry 2.xcdatamodel/contents"

    private let project: Project

    init() throws {
        project = try Project()
        for path in [
            Self.first, Self.second, "App/Pantry.xcdatamodeld/.xccurrentversion", Self.mapping + "/xcmapping.xml",
        ] {
            try project.write(Project.portedAppFile(String(path.trimmingPrefix("App/"))), to: path)
        }
    }

    @Test func aMappingModelIsCompiledForItsVersions() throws {
        #expect(try project.adapt().messages == "")
        let compiled = try MappingFile(at: project.url("Out/Pantry1To2.cdm")).definition
        let versions = try ModelFile(at: project.url("Out/Pantry.momd")).versions.map { try $0.load().entityHashes }
        #expect(compiled.entities.map(\.name) == ["ItemToItem", "Shelf", "Jar", "Sample", "Tag"])
        #expect(compiled.fitsSource(versions[0]) && compiled.fitsDestination(versions[1]))

        try project.remove(Self.mapping)
        try project.adapt()
        #expect(try !project.outputs().contains("Pantry1To2.cdm"))
    }

    @Test func aCompiledOneIsPassedOnUnlessItsSourceIsThere() throws {
        let ready = try MappingDefinition().archive()
        for path in ["Far/Ready.cdm", "App/A/Pantry1To2.cdm"] { try project.write(ready, to: path) }
        try project.write("// coredata-adapt: .\n// coredata-adapt: ../Far/Ready.cdm", to: "App/Linux.swift")
        #expect(try project.adapt().messages == "")
        #expect(try Data(contentsOf: project.url("Out/Ready.cdm")) == ready)
        #expect(try MappingFile(at: project.url("Out/Pantry1To2.cdm")).definition.entities.count == 5)

        try project.write(ready, to: "App/Ready.cdm")
        #expect(try project.adapt().messages.contains("has the same name"))
    }

    @Test(arguments: [(first, "source", "Pantry", "Item"), (second, "destination", "Pantry 2", "Item, Jar")])
    func anEditedModelDrawsAWarning(path: String, side: String, version: String, entities: String) throws {
        try project.write(project.read(path).replacing(#"name="name""#, with: #"name="title""#), to: path)
        let outcome = try project.adapt()
        #expect(outcome.status == .success)
        #expect(outcome.messages.hasPrefix("\(project.path(Self.mapping)):1:1: warning: The \(side) of "))
        #expect(outcome.messages.contains("the nearest, \"\(version)\", differs in \(entities)."))
        #expect(try project.check().output.contains("will never be used"))
    }

    @Test func itsModelsMayBeInAnotherTarget() throws {
        try project.remove("App/Pantry.xcdatamodeld")
        #expect(try project.adapt().messages == "")
        #expect(try project.outputs() == ["Pantry1To2.cdm"])
    }

    @Test func aFaultIsReportedAtItsLine() throws {
        let path = Self.mapping + "/xcmapping.xml"
        try project.write("<database>\n<object/></database>", to: path)
        let outcome = try project.adapt()
        #expect(outcome.status == .failure)
        #expect(outcome.messages.hasPrefix("\(project.path(path)):2:1: error: The mapping model cannot be read"))
    }
}
