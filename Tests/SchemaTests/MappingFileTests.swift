import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSchema

struct MappingFileTests {
    private static let shop: String = """
        <entity name="Shelf"><relationship name="items" toMany="YES" destinationEntity="Item" inverseName="shelf"/></entity>
        <entity name="Item"><attribute name="name" attributeType="String"/>
        <relationship name="shelf" destinationEntity="Shelf" inverseName="items"/></entity>
        """
    private static let jar: String = #"<entity name="Jar" parentEntity="Item"/>"#

    private let directory: TemporaryDirectory

    init() throws { directory = try TemporaryDirectory() }

    private func same(_ name: String, _ fields: [String: String] = [:]) -> MappingDraft.Entity {
        .init(source: name, destination: name, fields: fields)
    }

    private func xml(from source: String = shop, to destination: String = shop, _ entities: [MappingDraft.Entity])
        throws
        -> String
    {
        try MappingDraft(source: readModel(source), destination: readModel(destination), entities: entities).xml()
    }

    private func read(_ data: Data) throws -> MappingFile {
        let folder = directory.file("One to Two.xcmappingmodel")
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        try data.write(to: folder.appendingPathComponent("xcmapping.xml"))
        return try MappingFile(at: folder)
    }

    private func compile(from source: String = shop, to destination: String = shop, _ entities: [MappingDraft.Entity])
        throws -> [EntityMappingDefinition]
    {
        try read(Data(xml(from: source, to: destination, entities).utf8)).definition.entities
    }

    private func expressions(_ properties: [PropertyMappingDefinition]) -> [String: ExpressionTree] {
        Dictionary(
            uniqueKeysWithValues: properties.compactMap { property in property.expression.map { (property.name, $0) } })
    }

    private var sample: [MappingDraft.Entity] {
        var item = same(
            "Item", ["migrationpolicyclassname": "App.Policy", "sourcefilterpredicatestring": "a < 1 && b > 2"])
        (item.values, item.userInfo) = (["name": "FUNCTION($entityPolicy, 'trim:', $source.name)"], ["step": "2"])
        return [item, same("Shelf")]
    }

    @Test func whatTheAuthorSetIsKept() throws {
        let item = try #require(compile(sample).first)
        #expect(item.policyClassName == "App.Policy" && item.userInfo == ["step": .string("2")])
        #expect(item.sourceExpression == .sourceObjects(of: "Item", filter: "a < 1 && b > 2"))
        #expect(
            expressions(item.attributes) == [
                "name": .call(.variable("entityPolicy"), selector: "trim:", [.sourceValue("name")])
            ])
    }

    @Test func everyFormOfAFileIsRead() throws {
        let file = try read(Data(xml(sample).utf8))
        let compiled = directory.file("One to Two.cdm")
        try file.definition.archive().write(to: compiled)
        for url in [
            file.url.appendingPathComponent("xcmapping.xml"), URL(fileURLWithPath: file.url.path + "/"), compiled,
        ] {
            let other = try MappingFile(at: url)
            #expect(other.name == "One to Two" && other.definition == file.definition)
            #expect((other.sourceModel == nil) == (url == compiled))
        }
    }

    @Test func namesKindsAndOrderAreFilledIn() throws {
        let entities = try compile([
            same("Shelf", ["mappingnumber": "10", "migrationpolicyclassname": ""]),
            same("Item", ["migrationpolicyclassname": "P"]),
            .init(source: "Item"), .init(destination: "Shelf"), .init(source: "Item", destination: "Shelf"),
            .init(source: "Shelf", destination: "Item", isDeleted: true), .init(),
            same("Item", ["sourcefilterpredicatestring": "name == nil"]), same("Item", ["name": "ItemToItem1"]),
        ])
        #expect(
            entities.map(\.name) == [
                "ItemToItem", "Item", "Shelf", "ItemToShelf", "ItemToItem2", "ItemToItem1", "ShelfToShelf",
            ])
        #expect(entities.map(\.kind) == [.custom, .remove, .add, .transform, .transform, .copy, .copy])
    }

    @Test func anAttributeComesFromItsNamesakeOrItsOldName() throws {
        func entity(_ attributes: [String]) -> String {
            "<entity name='E'>\(attributes.map { "<attribute attributeType='String' name=\($0)/>" }.joined())</entity>"
        }
        let source = entity(["'kept'", "'old'", "'second' elementID='first'", "'scratch' transient='YES'"])
        let destination = entity([
            "'kept' elementID='old'", "'new' elementID='old'", "'third' elementID='first'", "'scratch'", "'added'",
        ])
        let attributes = try #require(compile(from: source, to: destination, [same("E")]).first).attributes
        #expect(attributes.map(\.name) == ["added", "kept", "new", "scratch", "third"])
        #expect(
            expressions(attributes) == [
                "kept": .sourceValue("kept"), "new": .sourceValue("old"), "third": .sourceValue("second"),
            ])
    }

    @Test func subentitiesInheritPropertiesAndAreFoundThroughTheRelationship() throws {
        let model = Self.shop + Self.jar
        let entities = try compile(from: model, to: model, [same("Jar"), same("Shelf"), same("Item")])
        #expect(expressions(entities[0].attributes) == ["name": .sourceValue("name")])
        #expect(
            entities[0].relationships.map(\.expression) == [
                .destinations(of: .sourceValue("shelf"), mapping: "ShelfToShelf")
            ])
        #expect(
            entities[1].relationships.map(\.expression) == [
                .destinations(of: .sourceValue("items"), relationship: "items")
            ])
    }

    @Test func linksSurviveEntitiesThatAreSplitOrFolded() throws {
        let all: [ExpressionTree?] = [.destinations(of: .sourceValue("items"), relationship: "items")]
        let split = try compile([same("Shelf"), same("Item", ["name": "Big"]), same("Item", ["name": "Small"])])
        #expect(split[0].relationships.map(\.expression) == all)
        let folded = try compile(
            from: Self.shop + Self.jar, [same("Shelf"), same("Item"), .init(source: "Jar", destination: "Item")])
        #expect(folded[0].relationships.map(\.expression) == all)
    }

    @Test func linksFollowRenamedEntitiesAndRelationships() throws {
        let renamed = Self.shop.replacing("\"Item\"", with: "\"Good\"").replacing("\"items\"", with: "\"goods\"")
            .replacing(#" name="goods""#, with: #" name="goods" elementID="items""#)
        let entities = try compile(
            to: renamed,
            [
                same("Shelf"), .init(source: "Item", destination: "Shelf"),
                .init(source: "Item", destination: "Good", fields: ["name": "Goods"]),
            ])
        #expect(
            entities[0].relationships.map(\.expression) == [.destinations(of: .sourceValue("items"), mapping: "Goods")])
        #expect(entities[1].relationships.map(\.expression) == [nil])
    }

    @Test(arguments: [
        (["sourcemappingname": "B"], "items", ["B"]),
        (["sourcekeypath": "$source.items.shelf", "sourcemappingname": "A"], "items.shelf", ["A"]),
        (
            ["sourcekeypath": "items.shelf.@distinctUnionOfSets.items"], "items.shelf.@distinctUnionOfSets.items",
            ["A", "B"]
        ),
    ])
    func aRelationshipTakesItsKeyPathAndMapping(fields: [String: String], path: String, names: [String]) throws {
        var shelf = same("Shelf")
        shelf.links = ["items": fields]
        let entities = try compile([shelf, same("Item", ["name": "A"]), same("Item", ["name": "B"])])
        let parts = names.map { ExpressionTree.destinations(of: .sourceValue(path), mapping: $0) }
        #expect(
            entities[0].relationships.map(\.expression) == [
                parts.count == 1 ? parts[0] : .setOperation(.union, parts[0], parts[1])
            ])
    }

    @Test func theRealVersionsSupplyWhatTheCopiesLack() throws {
        let model = try readModel(libraryXML)
        let file = try read(Data(xml(from: libraryXML, to: libraryXML, [same("Author"), same("Book")]).utf8))
        #expect(!file.definition.fitsSource(model.entityHashes))
        let definition = file.definition(among: [try readModel(Self.shop), model, model])
        #expect(definition.fitsSource(model.entityHashes) && definition.fitsDestination(model.entityHashes))
        #expect(definition.entities[0].attributes == [PropertyMappingDefinition(name: "workCount")])
    }

    /// "a" and "A" differ only in a derivation, which a copy does not show, and so do "b" and "B". Those have an entity more.
    @Test(arguments: [
        ("aA", 0, 1), ("aAb", 1, 2), ("Aab", 1, 2), ("abB", 0, 1), ("aB", 0, 1), ("Ba", 0, 1), ("aAbB", 1, 2),
    ])
    func aMappingFitsItsStepAmongVersionsThatItsCopiesCannotTellApart(history: String, from: Int, to: Int) throws {
        let texts = history.map { letter in
            libraryXML.replacing("works.@count", with: letter.isUppercase ? "works.price.@sum" : "works.@count")
                + (letter.lowercased() == "b" ? #"<entity name="Extra"/>"# : "")
        }
        let models = try texts.map { try readModel($0) }
        let file = try read(Data(xml(from: texts[from], to: texts[to], [same("Author"), same("Book")]).utf8))
        for versions in [models, [models[from], models[to]]] {
            let definition = file.definition(among: versions)
            #expect(definition.fitsSource(models[from].entityHashes))
            #expect(definition.fitsDestination(models[to].entityHashes))
        }
    }

    @Test func anAppsCodeCannotBeArchived() throws {
        var entity = EntityMappingDefinition(name: "Odd", kind: .custom)
        entity.sourceExpression = .opaque(Opaque(1))
        #expect(try failure { try MappingDefinition(entities: [entity]).archive() }.contains("entity mapping Odd"))
    }

    @Test(arguments: [
        ("database>", "model>", "line 3: the root element is <model>"),
        ("XDDEVMAPPINGMODEL", "OTHER", "it holds 0 objects"),
        ("\"sourcemodeldata\"", "\"other\"", "sourcemodeldata, the copy of a model, is missing"),
        ("\"binary\">Y", "\"binary\">!", "sourcemodeldata is not Base64"),
        ("\"binary\">YnBs", "\"binary\">AAAA", "in sourcemodeldata, "),
        ("idrefs=\"z101", "idrefs=\"z9", "attributemappings refers to z9"),
        ("idrefs=\"z101", "idrefs=\"z101 z101", "refers to z101 twice"),
        ("id=\"z102", "id=\"z101", "the same id as the one on line 4"),
        (">Shelf<", ">Rack<", "the sourcename is Rack"),
        (">1<", ">one<", "the mappingnumber is not a whole number"),
        ("name=\"name\"", "name=\"other\"", "a property mapping has no name"),
        (
            ">items<", ">items</attribute><attribute name='sourcekeypath'>$source.(<",
            "the sourcekeypath of the relationship mapping \"items\""
        ),
    ])
    func aFaultIsNamedWithItsFile(text: String, replacement: String, cause: String) throws {
        let damaged = try xml(sample).replacing(text, with: replacement)
        let message = try failure { try read(Data(damaged.utf8)) }
        #expect(
            message.contains("xcmapping.xml: The mapping model cannot be read: ") && message.contains(cause),
            "\(message)")
    }

    @Test func whatIsNoMappingModelIsRefused() throws {
        #expect(try failure { try MappingFile(at: directory.file("Gone.cdm")) }.contains("There is no such file"))
        #expect(try failure { try MappingFile(at: directory.url) }.contains("No mapping model is here"))
        #expect(try failure { try read(readModel(Self.shop).archived()) }.contains("an archive of no mapping model"))
    }

    @Test func aCycleOfParentsEnds() throws {
        let source = try readModel("<entity name='A' parentEntity='B'/><entity name='B' parentEntity='A'/>")
        let draft = MappingDraft(
            source: source, destination: try readModel(Self.shop), entities: [.init(source: "A", destination: "Item")])
        #expect(try read(Data(draft.xml().utf8)).definition.entities.map(\.name) == ["AToItem"])
    }

    @Test(arguments: [false, true]) func damageGivesAMappingOrAnError(isCompiled: Bool) throws {
        let text = Data(try xml(sample).utf8)
        let whole = isCompiled ? try read(text).definition.archive() : text
        var random = SeededGenerator(seed: 1)
        var refusals = 0
        for _ in 0..<60 {
            expectError(ErrorCode.fileReadCorrupt.rawValue, "cannot be read") {
                try read(whole.prefix(random.below(whole.count - 1)))
            }
            var damaged = whole
            damaged[random.below(whole.count)] = isCompiled ? UInt8(random.below(256)) : random.pick(Array("A/z9".utf8))
            do {
                _ = try read(damaged).definition.archive()
            } catch {
                #expect((error as NSError).domain == NSCocoaErrorDomain)
                refusals += 1
            }
        }
        #expect(refusals > 0 && refusals < 60)
    }
}
