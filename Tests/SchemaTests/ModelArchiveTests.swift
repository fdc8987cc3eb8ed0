import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSchema

struct ModelArchiveTests {
    private func model(userInfo: [String: Constant]) -> ModelDefinition {
        var entity = EntityDefinition(name: "Item")
        entity.userInfo = userInfo
        return ModelDefinition(entities: [entity])
    }

    @Test func aModelSurvivesBothForms() throws {
        var model = try readModel(libraryXML)
        model.versionIdentifiers = ["2", ""]
        model.fetchTemplates["titled"]?.sortKeys = [
            SortKey(keyPath: "title", isAscending: false, collation: .localizedStandard)
        ]
        model.fetchTemplates["titled"]?.propertiesToFetch = ["title"]
        model.fetchTemplates["titled"]?.prefetchedKeyPaths = ["authors.works"]
        model.fetchTemplates["titled"]?.offset = 3
        #expect(try ModelDefinition(archive: model.archived()) == model)
        #expect(try ModelDefinition(modelCache: model.modelCache()) == model)
        #expect(try ModelDefinition(modelCache: model.archived()) == model)
        #expect(try ModelDefinition(archive: model.archived()).archived() == model.archived())
    }

    @Test func constantsSurvive() throws {
        let decimals = try ["0", "-12.5", "1e100", "12345678901234567890123456789012345678", "0.000001"]
            .map { Constant.decimal(try #require(Decimal(string: $0))) }
        let model = model(userInfo: [
            "numbers": .array([.boolean(true), .integer(1), .double(1), .integer(.min)] + decimals),
            "texts": .set([.string("$null"), .string("")]), "null": .null, "data": .data(Data([0, 1])),
            "date": .date(Date(timeIntervalSinceReferenceDate: -0.5)), "uuid": .uuid(UUID()),
            "url": .url(URL(fileURLWithPath: "/a b")),
            "nested": .object(Opaque(["key": "value"] as [String: AnyHashable])),
        ])
        #expect(try ModelDefinition(archive: model.archived()) == model)
    }

    @Test(arguments: [
        "TRUEPREDICATE OR NOT FALSEPREDICATE", "a < 1 AND a <= 2.5 AND a > -3 AND a >= $b AND a == nil AND a != YES",
        "a MATCHES[c] 'x' OR a LIKE[cd] 'x' OR a BEGINSWITH 'x' OR a ENDSWITH[d] 'x' OR a CONTAINS 'x'",
        "ANY a.b IN {1, 'x', c} AND ALL a.b BETWEEN {1, 2}", "SUBQUERY(a, $x, $x.b.c == SELF).@count > a.@sum.b",
        "a + 1 * b == abs:(c) AND now() > a[FIRST]", "FUNCTION(a, 'run:', 1) == TERNARY(a == 1, b, c)",
        "a UNION b == c MINUS d",
    ])
    func predicatesSurvive(text: String) throws {
        var model = ModelDefinition()
        model.fetchTemplates["all"] = FetchDefinition(
            entity: "Item", predicate: try PredicateTree(parsing: text))
        #expect(try ModelDefinition(archive: model.archived()) == model)
    }

    @Test func whatCannotBeArchivedIsLeftOut() throws {
        let own = Constant.object(Opaque(NSObject()))
        let block = PredicateTree.not(.opaque(Opaque(NSObject())))
        let deep = (0..<300).reduce(PredicateTree.constant(true)) { inner, _ in .not(inner) }
        var kept = model(userInfo: ["kept": .integer(1)])
        kept.entities[0].properties = [.attribute("a", .transformable)]
        var full = kept
        full.entities[0].userInfo["own"] = .array([own])
        full.entities[0].properties = [
            .attribute("a", .transformable) { $0.defaultValue = own },
            PropertyDefinition(name: "fetched", kind: .fetched(FetchDefinition(entity: "Item", predicate: block))),
        ]
        full.entities[0].properties[0].validationRules = [ValidationRule(predicate: block, warning: .null)]
        full.entities[0].indexes = [IndexDefinition(name: "partial", elements: [.init(name: "a")])]
        full.entities[0].indexes[0].partialPredicate = block
        full.fetchTemplates = [
            "block": .init(entity: "Item", predicate: block), "deep": .init(entity: "Item", predicate: deep),
        ]
        #expect(try ModelDefinition(modelCache: full.modelCache()) == kept)
        #expect(kept.entityHashes == full.entityHashes)
    }

    @Test func theDeepestPredicateThatIsWrittenCanBeRead() throws {
        var entity = EntityDefinition(name: "Item")
        let deep = (1..<ArchiveNode.nestingLimit).reduce(PredicateTree.constant(true)) { inner, _ in .not(inner) }
        entity.properties = [
            PropertyDefinition(name: "fetched", kind: .fetched(.init(entity: "Item", predicate: deep)))
        ]
        #expect(try ModelDefinition(archive: ModelDefinition(entities: [entity]).archived()).entities == [entity])
    }

    @Test func aModelWithDanglingNamesSurvivesUnlessItsParentIsMissing() throws {
        var model = ModelDefinition(entities: [.init(name: "A", properties: [.link("b", to: "B", inverse: "a")])])
        #expect(try ModelDefinition(archive: model.archived()) == model)
        model.entities[0].parent = "Base"
        #expect(try failure { try model.archived() }.contains("Base, the parent of A"))
    }

    /// An archive whose one template has this predicate.
    private func archive(predicate: ArchiveNode) -> Data {
        let request = ArchiveNode.object(classes: ["NSFetchRequest"], ["NSPredicate": predicate])
        let fields: [String: ArchiveNode] = [
            "NSEntities": .dictionary([]), "NSFetchRequestTemplates": .dictionary([("t", request)]),
        ]
        return ArchiveNode.object(classes: ["NSManagedObjectModel"], fields).archived()
    }

    @Test func onlyACacheMayLoseAnUnknownPredicate() throws {
        let data = archive(predicate: .object(classes: ["AppPredicate"], [:]))
        #expect(try failure { try ModelDefinition(archive: data) }.contains("AppPredicate"))
        #expect(try ModelDefinition(modelCache: data) == ModelDefinition())
    }

    @Test func cyclesAndExponentialSharingAreRefused() throws {
        func compound(_ label: String, _ parts: [ArchiveNode]) -> ArchiveNode {
            .object(classes: ["NSCompoundPredicate"], ["NSSubpredicates": .array(parts)], label: [label])
        }
        let doubling = (1...60).reduce(compound("0", [])) { inner, level in
            compound("\(level)", [inner, .reference(["\(level - 1)"])])
        }
        for predicate in [compound("loop", [.reference(["loop"])]), doubling] {
            #expect(
                try failure { try ModelDefinition(archive: archive(predicate: predicate)) }.contains(
                    "nested too deeply"))
        }
    }

    @Test func truncatedInputIsRefused() throws {
        let model = try readModel(libraryXML)
        let (archive, cache) = (try model.archived(), try model.modelCache())
        for length in stride(from: 0, to: cache.count, by: 7) {
            expectError(ErrorCode.fileReadCorrupt.rawValue, "model cache cannot be read") {
                try ModelDefinition(modelCache: cache.prefix(length))
            }
            expectError(ErrorCode.fileReadCorrupt.rawValue, "compiled model cannot be read") {
                try ModelDefinition(archive: archive.dropLast(length + 1))
            }
        }
    }

    @Test(arguments: 1...4 as ClosedRange<UInt64>) func corruptInputGivesAModelOrAnError(seed: UInt64) throws {
        var random = SeededGenerator(seed: seed)
        let archive = try readModel(libraryXML).archived()
        var refusals = 0
        for _ in 0..<150 {
            var damaged = archive
            for _ in 0...random.below(3) {
                let position = random.chance(0.1) ? archive.count - 1 - random.below(32) : random.below(archive.count)
                damaged[position] = random.pick([0, 0xFF, 0x80, archive[position] ^ 1, UInt8(random.below(256))])
            }
            do {
                let model = try ModelDefinition(archive: damaged)
                #expect(model.entityHashes.count <= model.entities.count)
                _ = try Schema(model)
            } catch {
                #expect((error as NSError).domain == NSCocoaErrorDomain)
                refusals += 1
            }
        }
        #expect(refusals > 0 && refusals < 150)
    }
}
