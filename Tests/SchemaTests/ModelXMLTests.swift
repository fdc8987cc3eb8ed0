import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSchema

struct ModelXMLTests {
    private func property(_ type: String, _ settings: String) throws -> PropertyDefinition {
        let model = try readModel(
            #"<entity name="Item"><attribute name="a" attributeType="\#(type)" \#(settings)/></entity>"#)
        return try #require(model.entities.first?.properties.first)
    }

    @Test func readsEntities() throws {
        let model = try readModel(libraryXML)
        try #require(model.entities.map(\.name) == ["Work", "Book", "Author"])
        let work = model.entities[0]
        #expect(work.className == ".Work" && work.isAbstract && work.codeGeneration == .extensionOnly)
        #expect(work.renamingIdentifier == "Opus" && work.versionHashModifier == "2")
        #expect(work.uniquenessConstraints == [["title", "price"]])
        #expect(work.userInfo == ["note": .string("a\nb"), "blank": .string("")])
        let lowercased = ExpressionTree.function("lowercase:", [.path("title")])
        #expect(
            work.indexes.first?.elements == [
                .init(name: "title", isAscending: false),
                .init(name: "lowercase:(title)", expression: lowercased, isRTree: true),
            ])
        #expect(work.indexes.first?.partialPredicate?.format == "price > 0")
        #expect(model.entities[1].parent == "Work")
        #expect(model.entities[2].indexes == [IndexDefinition(name: "", elements: [.init(name: "workCount")])])
        #expect(model.configurations == ["Local": ["Book", "Work"]])
        let template = try #require(model.fetchTemplates["titled"])
        #expect(template.entity == "Book" && template.predicate?.format == "title == $TITLE")
        #expect(template.resultType == 2 && template.limit == 5 && template.batchSize == 2)
        #expect(template.returnsDistinctResults && template.includesSubentities && !template.includesPendingChanges)
    }

    @Test func readsProperties() throws {
        let schema = try Schema(readModel(libraryXML))
        func find(_ name: String) throws -> Property { try #require(schema.properties.first { $0.name == name }) }
        let title = try find("title").definition
        #expect(
            !title.isOptional && title.isIndexed && title.isIndexedBySpotlight && title.renamingIdentifier == "caption")
        #expect(title.attribute?.defaultValue == .string("Ünïcode & <more> 📚"))
        let price = try #require(find("price").attribute)
        #expect(price.isPreservedOnDeletion && price.allowsCloudEncryption)
        let cover = try #require(find("cover").attribute)
        #expect(cover.transformerName == "Cover" && cover.valueClassName == "Image" && cover.allowsExternalStorage)
        let authors = try #require(find("authors").relationship)
        #expect(authors.isOrdered && authors.minCount == 1 && authors.maxCount == 9 && authors.deleteRule == .noAction)
        #expect(try find("workCount").attribute?.derivation == .function("count:", [.path("works")]))
        #expect(try find("scratch").type == .undefined && !find("scratch").isStored)
        #expect(try find("cheap").kind == .fetched)
        let place = try #require(find("shelf").attribute).elements
        #expect(place.map(\.name) == ["row", "spot"] && place.last?.attribute?.elements.map(\.name) == ["x"])
    }

    private static func date(_ seconds: Double) -> Constant { .date(Date(timeIntervalSinceReferenceDate: seconds)) }

    private static let defaults: [(String, String, Constant)] = [
        ("String", "", .string("")), ("String", " 0 ", .string(" 0 ")),
        ("Boolean", "YES", .boolean(true)), ("Boolean", "NO", .boolean(false)), ("Boolean", "0", .boolean(false)),
        ("Boolean", "1", .boolean(true)), ("Boolean", "maybe", .null),
        ("Integer 16", "0.0", .integer(0)), ("Integer 32", " -7.9 ", .integer(-7)),
        ("Integer 32", "1,000", .integer(1000)),
        ("Integer 64", "9223372036854775807", .integer(.max)), ("Integer 64", "1e30", .null),
        ("Integer 64", "many", .null),
        ("Double", "1", .double(1)), ("Float", "0,125", .double(0.125)), ("Double", "nan", .null),
        ("Decimal", "0.1", .decimal(Decimal(1) / 10)), ("Decimal", "", .null),
        ("Date", "2001-01-02 01:00:59 +0100", date(86400)), ("Date", "2001-01-01 04:00", date(14400)),
        ("Date", "2001-01-03", date(172_800)), ("Date", "2/1/2001", date(31 * 86400)),
        ("Date", "2001/02/01", date(31 * 86400)),
        ("Date", "0", date(0)), ("Date", "soon", .null),
        ("UUID", "6BA7B810-9DAD-11D1-80B4-00C04FD430C8", .null), ("URI", "file:///a", .null), ("Binary", "0", .null),
    ]

    @Test(arguments: defaults) func readsDefaultsLeniently(type: String, text: String, expected: Constant) throws {
        #expect(try property(type, "defaultValueString=\"\(text)\"").attribute?.defaultValue == expected)
    }

    @Test func aDateIntervalWinsOverItsTextAndIsRoundedDown() throws {
        let settings = #"defaultDateTimeInterval="-3601" defaultValueString="2020-01-01""#
        #expect(try property("Date", settings).attribute?.defaultValue == Self.date(-3660))
    }

    @Test(
        arguments: [
            (
                "String", #"minValueString="1" maxValueString="9" regularExpressionString="a+""#,
                ["length >= 1", "length <= 9", #"SELF MATCHES "a+""#], [1670, 1660, 1680]
            ),
            (
                "Integer 16", #"minValueString="-3" maxValueString="2.5" regularExpressionString="a+""#,
                ["SELF >= -3", "SELF <= 2.5"], [1620, 1610]
            ),
            ("Boolean", #"minValueString="1""#, [], []),
        ] as [(String, String, [String], [Int64])])
    func limitsBecomeRules(type: String, settings: String, predicates: [String], codes: [Int64]) throws {
        let rules = try property(type, settings).validationRules
        #expect(rules.map(\.predicate.format) == predicates)
        #expect(rules.map(\.warning) == codes.map(Constant.integer))
    }

    @Test func dateLimitsCompareSeconds() throws {
        let rules = try property("Date", #"minDateTimeInterval="60" maxDateTimeInterval="120""#).validationRules
        let seconds = ExpressionTree.path("timeIntervalSinceReferenceDate")
        #expect(
            rules == [
                .init(
                    predicate: .comparison(.init(seconds, .greaterOrEqual, .constant(.double(60)))),
                    warning: .integer(1640)),
                .init(
                    predicate: .comparison(.init(seconds, .lessOrEqual, .constant(.double(120)))),
                    warning: .integer(1630)),
            ])
    }

    @Test(arguments: ["", "\u{FEFF}"]) func readsAByteOrderMarkAndAnyLineEnding(mark: String) throws {
        let text = mark + modelXML(libraryXML).replacingOccurrences(of: "\n", with: "\r\n")
        #expect(try readModel(Data(text.utf8)) == readModel(libraryXML))
        let broken = Data(text.replacingOccurrences(of: "Decimal", with: "Money").utf8)
        #expect(try failure { try readModel(broken) }.contains("line 5"))
    }

    /// libxml2 refuses more than 10 MB in one piece.
    @Test func readsALargeFile() throws {
        let note = String(repeating: "é", count: 50_000)
        let entities = (0..<105).map {
            #"<entity name="E\#($0)"><userInfo><entry key="k" value="\#(note)"/></userInfo></entity>"#
        }
        #expect(try readModel(entities.joined()).entities.count { $0.userInfo == ["k": .string(note)] } == 105)
    }

    @Test(arguments: [
        (#"<entity name="A"><attribute name="a"></entity>"#, "not well formed"),
        (#"<entity name="A & B"/>"#, "not well formed"),
        (#"<entity name="&#xD800;&#0;&#x110000;"/>"#, "not well formed"),
        ("<entity/>", "<entity> has no name"),
        (
            #"<entity name="A"><attribute name="a" attributeType="Text"/></entity>"#,
            #"the attribute "a" has the unknown attributeType "Text""#
        ),
        (#"<entity name="A"><relationship name="r" deletionRule="Erase"/></entity>"#, "unknown deletionRule"),
        (#"<entity name="A"><relationship name="r" minCount="few"/></entity>"#, "not a whole number"),
        (#"<entity name="A"><attribute name="a" derived="YES"/></entity>"#, "has no derivationExpression"),
        (
            #"<entity name="A"><attribute name="a" attributeType="Composite" composite="C"/></entity>"#,
            "unknown composite"
        ),
        (
            #"<fetchRequest name="f" predicateString="a == ("/>"#,
            #"the predicateString of the fetchRequest "f" is malformed"#
        ),
        (String(repeating: "<a>", count: 5000), "nested too deeply"),
        (
            #"<entity name="A"><attribute name="a" attributeType="Composite" composite="C"/></entity>"#
                + #"<composite name="C"><attribute name="c" attributeType="Composite" composite="C"/></composite>"#,
            "contains itself"
        ),
    ])
    func aMalformedModelGivesLineAndCause(body: String, cause: String) throws {
        let message = try failure { try readModel(body) }
        #expect(message.contains("line 3") && message.contains(cause), "\(message)")
    }

    @Test func commentsAndInstructionsArePassedOver() throws {
        let model = try readModel(#"<?empty?><!-- <!ENTITY <? --><entity name="?>"><![CDATA[<?]]></entity><?a b?>"#)
        #expect(model.entities.map(\.name) == ["?>"])
    }

    @Test(arguments: [(String.Encoding.isoLatin1, 3), (.utf16, 1), (.utf16BigEndian, 1)])
    func onlyUTF8IsRead(encoding: String.Encoding, line: Int) throws {
        let data = try #require(modelXML(#"<entity name="Café"/>"#).data(using: encoding))
        let message = try failure { try readModel(data) }
        #expect(message.contains("line \(line): it is not text in UTF-8"), "\(message)")
    }

    @Test func corruptInputGivesAModelOrAnError() throws {
        var random = SeededGenerator(seed: 1)
        let file = Data(modelXML(libraryXML).utf8)
        let refusals = (0..<500).count { _ in
            var damaged = file
            damaged[random.below(file.count)] = random.pick(Array("<>&\":\0".utf8) + [UInt8(random.below(256)), 0xFF])
            return (try? readModel(damaged)) == nil
        }
        #expect(refusals > 0 && refusals < 500)
    }

    @Test func aTruncatedFileIsNeverTakenForASmallerModel() throws {
        let data = Data(modelXML(libraryXML).utf8)
        for length in Array(stride(from: 0, to: data.count - 1, by: 17)) + [data.count - 2] {
            expectError(ErrorCode.fileReadCorrupt.rawValue, "The model cannot be read") {
                try readModel(data.prefix(length))
            }
        }
    }

    @Test func entitiesOutsideTheFileAreNotRead() throws {
        let directory = try TemporaryDirectory()
        defer { withExtendedLifetime(directory) {} }
        let (fragment, subset) = (directory.file("fragment.xml"), directory.file("subset.dtd"))
        try #"<entity name="Outside"/>"#.write(to: fragment, atomically: false, encoding: .utf8)
        try #"<!ENTITY x "<entity name='Outside'/>">"#.write(to: subset, atomically: false, encoding: .utf8)
        for declaration in [
            "[<!ENTITY x SYSTEM \"\(fragment)\">]", "[<!ENTITY % p SYSTEM \"\(subset)\"> %p;]", "SYSTEM \"\(subset)\"",
            "[<!ENTITY x \"text\">]",
        ] {
            expectError(ErrorCode.fileReadCorrupt.rawValue, "The model cannot be read") {
                try readModel(Data("<!DOCTYPE model \(declaration)><model>&x;</model>".utf8))
            }
        }
    }
}
