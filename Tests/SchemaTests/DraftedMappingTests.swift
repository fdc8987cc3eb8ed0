import Foundation
import OpenCoreDataSchema
import Testing

/// Keeps the repository's own `.xcmappingmodel`s true to their models. `COREDATA_WRITE_MAPPINGS=1` writes them anew.
struct DraftedMappingTests {
    private static let root: URL = URL(fileURLWithPath: #filePath + "/../../..").standardizedFileURL

    private func check(_ path: String, from source: String, to destination: String, _ entities: [MappingDraft.Entity])
        throws
    {
        let folder = Self.root.appendingPathComponent(path)
        let models = try [source, destination].map {
            try ModelFile(at: folder.deletingLastPathComponent().appendingPathComponent($0)).current.load()
        }
        let text = try MappingDraft(source: models[0], destination: models[1], entities: entities).xml()
        let file = folder.appendingPathComponent("xcmapping.xml")
        if ProcessInfo.processInfo.environment["COREDATA_WRITE_MAPPINGS"] != nil {
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
            try Data(text.utf8).write(to: file)
        }
        let isCurrent = try String(contentsOf: file, encoding: .utf8) == text
        #expect(isCurrent, "Run this test with COREDATA_WRITE_MAPPINGS=1.")
        let definition = try MappingFile(at: folder).definition(among: models)
        #expect(definition.fitsSource(models[0].entityHashes) && definition.fitsDestination(models[1].entityHashes))
    }

    @Test func theStaffExamplesMappingIsCurrent() throws {
        let placed = [
            "name": "Placed", "sourcefilterpredicatestring": "sectionName != 'General'",
            "migrationpolicyclassname": "Staff.DepartmentPolicy",
        ]
        let unplaced = ["name": "Unplaced", "sourcefilterpredicatestring": "sectionName == 'General'"]
        let employees = [placed, unplaced].map {
            MappingDraft.Entity(source: "Employee", destination: "Employee", fields: $0)
        }
        try check(
            "Examples/Sources/Staff/Staff3To4.xcmappingmodel", from: "Staff.xcdatamodeld/Staff 3.xcdatamodel",
            to: "Staff.xcdatamodeld/Staff 4.xcdatamodel", employees + [.init(destination: "Department")])
    }

    @Test func theStaffExamplesSecondMappingIsCurrent() throws {
        let departments = MappingDraft.Entity(
            source: "Department", destination: "Department",
            fields: ["migrationpolicyclassname": "Staff.UniqueDepartmentPolicy"])
        try check(
            "Examples/Sources/Staff/Staff4To5.xcmappingmodel", from: "Staff.xcdatamodeld/Staff 4.xcdatamodel",
            to: "Staff.xcdatamodeld/Staff 5.xcdatamodel",
            [departments, .init(source: "Employee", destination: "Employee")])
    }

    @Test func thePortedAppsMappingIsCurrent() throws {
        let item = MappingDraft.Entity(
            source: "Item", destination: "Item",
            fields: ["migrationpolicyclassname": "Pantry.ItemPolicy", "sourcefilterpredicatestring": "name <> 'Dust'"],
            values: [
                "code": "FUNCTION($entityPolicy, 'codeFor:width:', $source.name, 3)",
                "note": "FUNCTION($entityPolicy, 'describe:', $source)",
                "secret": "FUNCTION($entityPolicy, 'join::::', $source.name, nil, 2, YES)",
                "count": "FUNCTION($entityPolicy, 'defaultCount')",
                "state": "FUNCTION($entityPolicy, 'stateGiven:', $source.name)",
            ])
        try check(
            "Tests/PortedApp/PantryKit/Pantry1To2.xcmappingmodel", from: "Pantry.xcdatamodeld/Pantry.xcdatamodel",
            to: "Pantry.xcdatamodeld/Pantry 2.xcdatamodel",
            [item] + ["Shelf", "Jar", "Sample", "Tag"].map { .init(destination: $0) })
    }
}
