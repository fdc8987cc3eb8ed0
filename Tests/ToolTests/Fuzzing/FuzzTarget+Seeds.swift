import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport

@testable import OpenCoreDataSchema

extension FuzzTarget {
    /// Sound inputs, in each of the forms that the parser takes.
    func seeds() throws -> [Data] {
        switch self {
        case .predicate: Self.formats.map { Data($0.utf8) }
        case .archive: try Self.archives()
        case .model: try Self.models()
        case .mapping: try Self.mappings()
        case .csv: Self.tables.map { Data($0.utf8) } + [Data(("\u{FEFF}" + Self.tables[0]).utf8)]
        }
    }

    static func modelXML() throws -> Data {
        try Data(contentsOf: Repository.file("Tests/Stores/Format1/Model.xcdatamodel/contents"))
    }

    private static let formats: [String] = [
        #"%K BEGINSWITH[cd] $NAME AND NOT (large > %d OR name IN %@) AND date != %@ AND date < %5$@"#,
        #"SUBQUERY(works, $w, $w.name LIKE[c] "t*d?\\*" && ANY $w.tags.name ENDSWITH '\u00e9\n').@count >= 1"#,
        #"works.@sum.size ** 2 - 0x1F / -1.5e3 BETWEEN {1 << 3, modulus:by:(large, 2) | ~0b11}"#,
        #"TERNARY(name == nil, 0, abs(large)) <> average({1, 2}) OR NONE works.name CONTAINS uppercase(name)"#,
        #"{1, 2} UNION {3} INTERSECT {2} MINUS {} == works[FIRST].#size || works[SIZE] = FUNCTION(name, "length")"#,
        #"date < CAST(1.5, "NSDate") AND CAST("12", "NSNumber") * 12345678901234567890.5 > decimal + trunc(double)"#,
        #"ALL friends.card.name MATCHES "[a-z]+" OR place.point.x =< sqrt(2) OR SELF != %@ OR TRUEPREDICATE"#,
    ]

    private static let tables: [String] = [
        "Report\r\nname,large,date\r\n\"A \"\"b\"\"\",\"1,234.5\",2025-04-03T14:30:00.25+01:00\r\n'=é,-1e3,\"Mon, 3 March 2025 2:30 pm\"\r\n",
        "text;uuid;place\n1.234,5;{01020304-0506-0708-090A-0B0C0D0E0FFF};\"{\"\"town\"\":\"\"Ely\"\"}\"\n13/04/25;AQI=;45000.5\n",
        #"[{"name": "a\n\ud83d\udcda", "large": -12e2, "place": {"point": {"x": NaN}}}, {"flag": true, "list": [null]}]"#,
    ]

    private static func archives() throws -> [Data] {
        let plain: [Any] = [
            1, UInt64.max, true, 0.5, "é", Date.distantPast, Decimal(2.5), NSNull(), Set([URL(fileURLWithPath: "/d")]),
            ["key": NSOrderedSet(array: [Data([1]), "$null"])],
            UUID(uuid: (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)),
        ]
        let text = NSMutableAttributedString(string: "abc")
        text.addAttribute(NSAttributedString.Key("k"), value: 1, range: NSRange(location: 1, length: 1))
        let selfCoding: [Any] = [
            IndexPath(indexes: [1, 2, 300]), IndexSet([1, 500]), text, NSCountedSet(array: [1, 1]),
            Locale(identifier: "fr"), CharacterSet(charactersIn: "a"..."f"), NSError(domain: "a", code: 1),
            try NSRegularExpression(pattern: "a"), NSValue(range: NSRange(location: 1, length: 2)),
            NSValue(point: NSPoint(x: 1, y: 2)), Measurement(value: 1, unit: UnitLength.meters),
            URLQueryItem(name: "a", value: "b"), DateInterval(start: .distantPast, duration: 1),
            DateComponents(timeZone: .gmt, year: 1),
        ]
        // Written anew, so that the order of keys is the same in every run.
        let binary = try ([plain] + selfCoding).map {
            BinaryPropertyListWriter.write(
                try PropertyList(stored: TransformableCoder(transformerName: nil).data(from: $0)))
        }
        let list = try PropertyListSerialization.propertyList(from: binary[0], format: nil)
        return binary + [try PropertyListSerialization.data(fromPropertyList: list, format: .xml, options: 0)]
    }

    private static func models() throws -> [Data] {
        let small = Data(
            #"""
            <model><entity name="A"><attribute name="d" attributeType="Date" defaultValueString="2001-02-03"/>
            <attribute name="n" attributeType="Decimal" defaultValueString="1,5" maxValueString="9"/>
            <attribute name="c" attributeType="Integer 64" derived="YES" derivationExpression="r.@count"/>
            <relationship name="r" toMany="YES" ordered="YES" destinationEntity="B" inverseName="r"/>
            <userInfo><entry key="k" value="v"/></userInfo></entity><entity name="B" parentEntity="A"/>
            <configuration name="C"><memberEntity name="A"/></configuration>
            <fetchRequest name="f" entity="A" predicateString="SUBQUERY(r, $x, $x.n IN {1, 'a'}).@count > 1"/></model>
            """#.utf8)
        let model = try ModelDefinition(fileContents: small)
        return [small, try model.archived(), try model.modelCache(), try modelXML()]
    }

    private static func mappings() throws -> [Data] {
        let xml = try Data(contentsOf: Repository.file("Examples/Sources/Staff/Staff3To4.xcmappingmodel/xcmapping.xml"))
        let copies = try XMLTree(xml).all("object", "attribute").filter { $0["name"] == "sourcemodeldata" }
            .compactMap { Data(base64Encoded: $0.text, options: .ignoreUnknownCharacters) }
        return [xml, try MappingFile.contents(xml).0.archive()] + copies
    }
}
