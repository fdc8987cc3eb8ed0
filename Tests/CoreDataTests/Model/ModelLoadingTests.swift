import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@testable import CoreData

@Suite struct ModelLoadingTests {
    private let directory: TemporaryDirectory

    init() throws { directory = try TemporaryDirectory() }

    @discardableResult private func write(_ path: String, _ body: String) throws -> URL {
        let version = directory.file(path)
        try FileManager.default.createDirectory(at: version, withIntermediateDirectories: true)
        try Data("<model>\(body)</model>".utf8).write(to: version.appendingPathComponent("contents"))
        return version
    }

    @Test func aFileBecomesLinkedDescriptions() throws {
        let url = try write(
            "Shop.xcdatamodel",
            """
            <entity name="Order" representedClassName="Shop.Order">
              <attribute name="size" attributeType="Integer 16" defaultValueString="3" maxValueString="9"/>
              <attribute name="total" attributeType="Integer 32" derived="YES" derivationExpression="items.@count"/>
              <relationship name="items" toMany="YES" deletionRule="Cascade" destinationEntity="Item"
                inverseName="order" inverseEntity="Item"/>
            </entity>
            <entity name="Item">
              <relationship name="order" maxCount="1" destinationEntity="Order" inverseName="items" inverseEntity="Order"/>
            </entity>
            <fetchRequest name="big" entity="Order" predicateString="size &gt; 5"/>
            """)
        let model = try #require(NSManagedObjectModel(contentsOf: url))
        let order = try #require(model.entitiesByName["Order"])
        #expect(order.managedObjectClassName == "Shop.Order")
        #expect(order.attributesByName["size"]?.defaultValue as? Int == 3)
        #expect(order.attributesByName["size"]?.validationPredicates.map { $0.evaluate(with: 10) } == [false])
        #expect(order.attributesByName["total"] is NSDerivedAttributeDescription)
        let items = try #require(order.relationshipsByName["items"])
        #expect(items.deleteRule == .cascadeDeleteRule && items.inverseRelationship?.inverseRelationship === items)
        #expect(model.fetchRequestTemplate(forName: "big")?.entity === order)
    }

    @Test func aStoreGivesItsModelCache() throws {
        let (model, url) = (BuiltModel().model, directory.file("Books.sqlite"))
        try SQLiteFile.create(url, schema: model.freeze())
        #expect(NSManagedObjectModel(contentsOf: url)?.entityVersionHashesByName == model.entityVersionHashesByName)
    }

    @Test(arguments: ["<entity", #"<entity name="A" parentEntity="B"/><entity name="B" parentEntity="A"/>"#])
    func aBrokenFileIsNamed(body: String) throws {
        let url = try write("Broken.xcdatamodel", body)
        expectError(NSFileReadCorruptFileError, "Broken.xcdatamodel") {
            try NSManagedObjectModel(validatingContentsOf: url)
        }
    }

    @Test func givingNilLogsTheCause() async {
        let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
            #expect(NSManagedObjectModel(contentsOf: URL(fileURLWithPath: "Absent.momd")) == nil)
        }
        let message = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
        #expect(message.contains("Absent.momd"))
    }

    @Test func mergingCopiesTheEntities() throws {
        let (built, notes) = (BuiltModel(), BuiltModel.model(BuiltModel.entity("Note")))
        let merged = try #require(NSManagedObjectModel(byMerging: [built.model, notes]))
        #expect(merged.entitiesByName.keys.sorted() == ["Author", "Book", "Note", "Novel"])
        #expect(built.book.managedObjectModel === built.model)
        #expect(NSManagedObjectModel(byMerging: [built.model, BuiltModel.model(BuiltModel.entity("Book"))]) == nil)
    }

    @Test func storeMetadataPicksTheVersionsToMerge() throws {
        try write("A.xcdatamodeld/A 1.xcdatamodel", #"<entity name="A"/>"#)
        try write("A.xcdatamodeld/A 2.xcdatamodel", #"<entity name="A"/><entity name="B"/>"#)
        try write("A.xcdatamodeld/A 3.xcdatamodel", #"<entity name="A" isAbstract="YES"/>"#)
        try write("C.xcdatamodel", #"<entity name="C"/>"#)
        let bundles = [try #require(Bundle(url: directory.url))]
        func merged(for names: String...) -> [String]? {
            let hashes = Dictionary(uniqueKeysWithValues: names.map { ($0, BuiltModel.entity($0).versionHash) })
            return NSManagedObjectModel.mergedModel(
                from: bundles, forStoreMetadata: ["NSStoreModelVersionHashes": hashes])?
                .entitiesByName.keys.sorted()
        }
        #expect(merged(for: "A", "B", "C") == ["A", "B", "C"])
        #expect(merged(for: "A") == ["A"])
        #expect(merged(for: "A", "D") == nil)
        #expect(
            NSManagedObjectModel.mergedModel(from: bundles)?.entitiesByName.mapValues(\.isAbstract) == [
                "A": true, "C": false,
            ])
    }

    @Test func modelsAreFoundInResourceBundles() throws {
        try write("App_Data.resources/Shop.v2.xcdatamodeld/Shop.xcdatamodel", "")
        try write("Other.bundle/Notes.xcdatamodel", "")
        try write("Other.bundle/Notes.momd", "")
        try write("Unrelated/Hidden.xcdatamodel", "")
        let locator = ModelLocator(programFolders: [directory.url, directory.url])
        #expect(locator.models.map(\.lastPathComponent) == ["Shop.v2.xcdatamodeld", "Notes.momd"])
        #expect(locator.url(forModelNamed: "Shop.v2")?.lastPathComponent == "Shop.v2.xcdatamodeld")
        #expect(locator.url(forModelNamed: "Hidden") == nil)
    }

    @Test(.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set"))
    func descriptionsLoseNothingOfRealModels() throws {
        for entry in try Corpus.entries("model") {
            for version in try ModelFile(at: entry.url).versions where !version.isXcode3Binary {
                let read = try version.load()
                let frozen = try NSManagedObjectModel(validatingContentsOf: version.url).freeze().definition
                #expect(frozen == read, "\(version.url.path)")
            }
        }
    }
}
