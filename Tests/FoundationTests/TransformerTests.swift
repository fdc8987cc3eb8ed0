import Foundation
import OpenCoreDataTestSupport
import Testing

final class Link: NSObject, NSSecureCoding {
    static let supportsSecureCoding: Bool = true
    var next: Link?

    init(next: Link? = nil) { self.next = next }
    init?(coder: NSCoder) { next = coder.decodeObject(of: Link.self, forKey: "next") }
    func encode(with coder: NSCoder) { coder.encode(next, forKey: "next") }
}

/// Encodes its one key twice, as a subclass may after its superclass.
final class RepeatingLink: NSObject, NSSecureCoding {
    static let supportsSecureCoding: Bool = true
    let next: Link?

    init(next: Link) { self.next = next }
    init?(coder: NSCoder) { next = coder.decodeObject(of: Link.self, forKey: "next") }
    func encode(with coder: NSCoder) { for _ in 1...2 { coder.encode(next, forKey: "next") } }
}

final class Reading: NSObject, NSSecureCoding {
    static let supportsSecureCoding: Bool = true
    let count: Int
    let ratio: Double
    let tags: [String]
    let links: [Link]

    init(count: Int, ratio: Double, tags: [String], links: [Link]) {
        (self.count, self.ratio, self.tags, self.links) = (count, ratio, tags, links)
    }

    init?(coder: NSCoder) {
        (count, ratio) = (coder.decodeInteger(forKey: "count"), coder.decodeDouble(forKey: "$ratio"))
        tags = coder.decodeObject(of: NSArray.self, forKey: "tags") as? [String] ?? []
        links = coder.decodeObject(of: [NSArray.self, Link.self], forKey: "links") as? [Link] ?? []
    }

    func encode(with coder: NSCoder) {
        coder.encode(count, forKey: "count")
        coder.encode(ratio, forKey: "$ratio")
        coder.encode(tags, forKey: "tags")
        coder.encode(links, forKey: "links")
    }
}

final class Bookmark: NSObject, NSSecureCoding {
    static let supportsSecureCoding: Bool = true
    let target: Link?

    init(target: Link) { self.target = target }
    init?(coder: NSCoder) { target = coder.decodeObject(of: Link.self, forKey: "target") }
    func encode(with coder: NSCoder) { coder.encodeConditionalObject(target, forKey: "target") }
}

final class Legacy: NSObject, NSCoding {
    override init() {}
    init?(coder: NSCoder) {}
    func encode(with coder: NSCoder) {}
}

struct TransformerTests {
    private final class LinkTransformer: NSSecureUnarchiveFromDataTransformer {
        override class var allowedTopLevelClasses: [AnyClass] { super.allowedTopLevelClasses + [Link.self] }
    }

    private final class TextTransformer: ValueTransformer {
        override func transformedValue(_ value: Any?) -> Any? { (value as? String).map { Data($0.utf8) } }
        override func reverseTransformedValue(_ value: Any?) -> Any? {
            (value as? Data).map { String(decoding: $0, as: UTF8.self) }
        }
    }

    private let secure: TransformableCoder = TransformableCoder(transformerName: "NSSecureUnarchiveFromData")

    private func roundTrip<Value>(_ value: Value, _ name: String? = nil) throws -> Value? {
        let coder = TransformableCoder(transformerName: name)
        return try coder.value(from: coder.data(from: value)) as? Value
    }

    /// An archive laid out as Apple's archiver does it, whose root is object 1. `@n` refers to object n.
    private func archive(_ objects: String...) -> Data {
        let body = objects.joined().replacing(/@(\d+)/) { "<dict><key>CF$UID</key><integer>\($0.1)</integer></dict>" }
        return Data(
            """
            <plist version="1.0"><dict><key>$archiver</key><string>NSKeyedArchiver</string>
            <key>$version</key><integer>100000</integer>
            <key>$top</key><dict><key>root</key><dict><key>CF$UID</key><integer>1</integer></dict></dict>
            <key>$objects</key><array><string>$null</string>\(body)</array></dict></plist>
            """.utf8)
    }

    /// An object, followed by its class, which is at `index + 1`.
    private func object(_ index: Int, _ name: String, _ fields: KeyValuePairs<String, String>) -> String {
        "<dict><key>$class</key>@\(index + 1)\(fields.map { "<key>\($0)</key>\($1)" }.joined())</dict>"
            + "<dict><key>$classname</key><string>\(name)</string></dict>"
    }

    @Test(arguments: [
        nil, "", "NSSecureUnarchiveFromData", "NSSecureUnarchiveFromDataTransformer",
        "NSSecureUnarchiveFromDataTransformerName", "NSKeyedUnarchiveFromData",
        "NSKeyedUnarchiveFromDataTransformerName",
    ])
    func swiftValuesRoundTrip(name: String?) throws {
        let (uuid, date, url) = (UUID(), Date(), try #require(URL(string: "https://example.com/a%20b?c#d")))
        #expect(try roundTrip(["a\0b", "", "é", "$null"], name) == ["a\0b", "", "é", "$null"])
        #expect(try roundTrip(["a": [Int64.min, 2]], name) == ["a": [Int64.min, 2]])
        #expect(try roundTrip(Set([uuid]), name) == [uuid])
        #expect(try roundTrip([1: date], name) == [1: date])
        #expect(try roundTrip([url], name) == [url])
        #expect(try roundTrip(uuid, name) == uuid)
        #expect(try roundTrip(Data([0, 1]), name) == Data([0, 1]))
    }

    @Test(arguments: ["0", "-12.5", "1e100", "0.12345678901234567890123456789012345678"])
    func decimalsRoundTrip(text: String) throws {
        let decimal = try #require(Decimal(string: text))
        #expect(Constant(try secure.value(from: secure.data(from: [decimal]))) == .array([.decimal(decimal)]))
    }

    @Test func equalValuesOfDifferentTypesStayApart() throws {
        let values: [Any] = [
            true, 1, 1.0, 0, false, Int64(1 << 53 + 1), Double(1 << 53), "\u{E9}", "e\u{301}", [1], [true],
        ]
        #expect(Constant(try roundTrip(values)) == Constant(values))
    }

    @Test func keepsClassesAndOptionals() throws {
        #expect(Constant(try roundTrip([1, nil] as [Int?] as Any)) == .array([.integer(1), .null]))
        #expect(try roundTrip([UInt64.max]) == [.max])
        #expect(try roundTrip(Set<AnyHashable>([Decimal(2.5), "a"]))?.count == 2)
        #expect(try roundTrip(NSMutableArray(array: [1])) == NSMutableArray(array: [1]))
        #expect(try roundTrip(NSOrderedSet(array: [2, 1])) == NSOrderedSet(array: [2, 1]))
        #expect(try roundTrip(IndexPath(indexes: [1, 2])) == IndexPath(indexes: [1, 2]))
        #expect(
            try roundTrip(TimeZone(identifier: "Europe/Paris") as Any) as? TimeZone
                == TimeZone(identifier: "Europe/Paris"))
        #expect(try roundTrip(NSAttributedString(string: "a"))?.string == "a")
    }

    @Test func classesCodeTheirOwnFields() throws {
        let link = Link()
        let decoded = try #require(
            try roundTrip([Reading(count: -3, ratio: 0.5, tags: ["a"], links: [link, link])])?.first)
        #expect(decoded.count == -3 && decoded.ratio == 0.5 && decoded.tags == ["a"])
        #expect(decoded.links.count == 2 && decoded.links.first === decoded.links.last)
    }

    @Test func conditionalObjectsAreKeptOnlyIfEncodedElsewhere() throws {
        let link = Link()
        let decoded = try #require(try roundTrip([Bookmark(target: link), Bookmark(target: Link()), link]))
        #expect(decoded.compactMap { $0 as? Bookmark }.map(\.target) == [decoded.last as? Link, nil])
    }

    @Test func anObjectSurvivesWhenItsFirstFieldIsOverwritten() throws {
        #expect(try roundTrip(RepeatingLink(next: Link()))?.next != nil)
    }

    @Test func aRelativeURLKeepsItsBase() throws {
        let url = try #require(URL(string: "b", relativeTo: URL(string: "https://example.com/a/")))
        #expect(try roundTrip(url)?.baseURL == url.baseURL && roundTrip(url)?.relativeString == "b")
    }

    @Test func agreesWithFoundationsArchivers() throws {
        let value: [String: Any] = [
            "list": [2, "b", Date.distantPast] as [Any], "id": UUID(), "set": Set([URL(fileURLWithPath: "/d")]),
        ]
        let theirs = try NSKeyedArchiver.archivedData(withRootObject: value, requiringSecureCoding: true)
        let classes = NSSecureUnarchiveFromDataTransformer.allowedTopLevelClasses
        let read = try NSKeyedUnarchiver.unarchivedObject(ofClasses: classes, from: secure.data(from: value))
        #expect(
            NSPredicate(format: "SELF == %@ AND SELF == %@", read, try secure.value(from: theirs)).evaluate(with: value)
        )
    }

    @Test func readsApplesLayouts() throws {
        let data = archive(
            object(1, "NSMutableArray", ["NS.objects": "<array>@3@5@7@9@11@13</array>"]),
            object(3, "NSMutableString", ["NS.string": "<string>a</string>"]),
            object(5, "NSMutableData", ["NS.data": "<data>AQ==</data>"]),
            object(7, "NSDate", ["NS.time": "<real>1.5</real>"]),
            object(9, "NSUUID", ["NS.uuidbytes": "<data>AAAAAAAAAAAAAAAAAAAAAQ==</data>"]),
            object(
                11, "NSDecimalNumberPlaceholder",
                [
                    "NS.mantissa": "<data>AQEAAAAAAAAAAAAAAAAAAA==</data>", "NS.length": "<integer>1</integer>",
                    "NS.exponent": "<integer>-1</integer>", "NS.negative": "<true/>",
                ]),
            object(13, "NSURL", ["NS.base": "@0", "NS.relative": "@15"]), "<string>https://example.com</string>")
        let expected: [Any?] = [
            "a", Data([1]), Date(timeIntervalSinceReferenceDate: 1.5),
            UUID(uuidString: "00000000-0000-0000-0000-000000000001"),
            Decimal(string: "-25.7"), URL(string: "https://example.com"),
        ]
        #expect(Constant(try secure.value(from: data)) == Constant(expected))
    }

    @Test(arguments: [(1, "AgEA"), (2, "AQIA")]) func readsDecimalsInEitherByteOrder(order: Int, start: String) throws {
        let fields: KeyValuePairs<String, String> = [
            "NS.mantissa": "<data>\(start)AAAAAAAAAAAAAAAAAA==</data>", "NS.mantissa.bo": "<integer>\(order)</integer>",
            "NS.length": "<integer>1</integer>", "NS.exponent": "<integer>0</integer>", "NS.negative": "<false/>",
        ]
        #expect(Constant(try secure.value(from: archive(object(1, "NSDecimalNumber", fields)))) == .decimal(258))
    }

    @Test func unusualScalarsRoundTrip() throws {
        let texts = ["\u{FEFF}a", "a", "\u{FFFE}é", "\u{FEFF}", ""]
        #expect(Constant(try roundTrip(texts)) == Constant(texts))
        let doubles: [Double] = [0, -0.0, .infinity, .leastNonzeroMagnitude]
        #expect(try roundTrip(doubles)?.map(\.bitPattern) == doubles.map(\.bitPattern))
    }

    @Test func classesMustBeAllowed() throws {
        ValueTransformer.setValueTransformer(LinkTransformer(), forName: NSValueTransformerName("Link"))
        #expect(try roundTrip([Link(next: Link())], "Link")?.first?.next != nil)
        #expect(try roundTrip(Link()) != nil)
        #expect(try roundTrip(Legacy(), "NSKeyedUnarchiveFromData") != nil)
        let data = try TransformableCoder(transformerName: "Link").data(from: [Link()])
        #expect(failure { try secure.value(from: data) }.contains("allowedTopLevelClasses"))
        #expect(failure { try secure.data(from: [Link()]) }.contains("allowedTopLevelClasses"))
        #expect(failure { try roundTrip(Legacy()) }.contains("NSSecureCoding"))
        #expect(failure { try secure.value(from: archive(object(1, "UIColor", [:]))) }.contains("\"UIColor\""))
    }

    @Test func valuesThatCouldNotBeReadBackAreRefused() {
        struct Point {}
        let cycle = Link()
        cycle.next = cycle
        defer { cycle.next = nil }
        #expect(failure { try roundTrip(["a": [Point()]]) }.contains("Point"))
        #expect(failure { try roundTrip(NSObject()) }.contains("cannot be archived"))
        #expect(failure { try roundTrip(cycle) }.contains("cycle"))
    }

    @Test func theDeepestAllowedArchiveFitsASmallStack() async {
        let results = await onSmallStack {
            [64, 65].map { depth in
                let nested = (1..<depth).reduce(NSArray()) { inner, _ in NSArray(array: [inner]) }
                return (try? secure.data(from: nested)) != nil
            }
        }
        #expect(results == [true, false])
    }

    @Test func malformedArchivesThrow() {
        let archives = [
            Data(), Data("text".utf8), archive(), archive("<dict/>"), archive("<array>@1</array>"),
            archive(object(1, "NSArray", ["NS.objects": "<array>@1</array>"])),
            archive(object(1, "NSArray", ["NS.objects": "<array>@0</array>"])),
            archive(object(1, "NSArray", ["NS.object": "@0"])),
            archive(object(1, "NSDictionary", ["NS.keys": "<array/>", "NS.objects": "<array>@3</array>"]), "<true/>"),
            archive(object(1, "NSDictionary", ["NS.objects": "<array>@3</array>"]), "<true/>"),
            archive(object(1, "NSUUID", ["NS.uuidbytes": "<data>AQ==</data>"])), archive(object(1, "NSURL", [:])),
            archive(object(1, "NSString", [:])), archive(object(1, "NSData", [:])), archive(object(1, "NSNumber", [:])),
            archive(object(1, "NSDate", [:])), archive(object(1, "NSDecimalNumber", [:])),
        ]
        for data in archives {
            expectError(ErrorCode.fileReadCorrupt.rawValue, "cannot be read") { try secure.value(from: data) }
        }
    }

    @Test func foundationsClassesAreNotGivenFieldsThatTheyTrapOn() {
        func integer(_ number: Int) -> String { "<integer>\(number)</integer>" }
        func data(_ bytes: [UInt8]) -> String { "<data>\(Data(bytes).base64EncodedString())</data>" }
        let objects = [
            object(1, "NSError", [:]), object(1, "NSURLQueryItem", [:]), object(1, "NSTextCheckingResult", [:]),
            object(1, "MeasurementFormatter", [:]),
            object(1, "NSIndexPath", ["NSIndexPathLength": integer(2), "NSIndexPathData": data([1, 2, 0x80])]),
            object(1, "NSIndexSet", ["NSRangeCount": integer(.max), "NSRangeData": data([1, 1])]),
            object(1, "NSIndexSet", ["NSRangeCount": integer(1), "NSLocation": integer(.max), "NSLength": integer(2)]),
            object(1, "NSAttributedString", ["NSString": "<string>a</string>", "NSAttributeInfo": data([9, 0])]),
            object(
                1, "NSCountedSet", ["NS.count": integer(1), "NS.object0": "<true/>", "NS.count0": integer(1 << 50)]),
            object(1, "NSCharacterSet", ["NSBitmapObject": data(Array(repeating: 0xFF, count: 9000))]),
            object(1, "NSRegularExpression", ["NSPattern": "<string>a</string>", "NSOptions": integer(-1)]),
        ]
        let coder = TransformableCoder(transformerName: "NSKeyedUnarchiveFromData")
        for object in objects {
            #expect(failure { try coder.value(from: archive(object)) }.contains("could not be decoded"), "\(object)")
        }
        let trapping = [
            "NSOrthography", "NSTextCheckingResult", "NSSimpleRegularExpressionCheckingResult", "_NSCFArray",
            "_NSCFCharacterSet", "_NSCFDictionary", "_NSCFSet",
        ]
        for name in trapping {
            #expect(failure { try secure.value(from: archive(object(1, name, [:]))) }.contains("could not be decoded"))
        }
    }

    @Test func collectionsAreNotGivenMembersThatTheyTrapOn() throws {
        let coder = TransformableCoder(transformerName: "NSKeyedUnarchiveFromData")
        func list(_ index: Int) -> String { "<array>@\(index)</array>" }
        func keyed(_ index: Int) -> String {
            object(index, "NSDictionary", ["NS.keys": list(index + 2), "NS.objects": list(index + 2)])
        }
        let error = object(3, "NSError", ["NSDomain": "<string>a</string>"])
        for holder in ["NSSet", "NSMutableOrderedSet"] {
            let data = archive(object(1, holder, ["NS.objects": list(3)]), error)
            #expect(failure { try coder.value(from: data) }.contains("an error in a set"))
        }
        #expect(failure { try coder.value(from: archive(keyed(1), error)) }.contains("could not be decoded"))
        for key in ["NSArray", "NSDictionary"] {
            let nested = archive(object(1, "NSArray", ["NS.objects": list(3)]), keyed(3), object(5, key, [:]))
            #expect(failure { try coder.value(from: nested) }.contains("as a key"))
            #expect((try coder.value(from: archive(keyed(1), object(3, key, [:]))) as? NSDictionary)?.count == 1)
        }
    }

    @Test func soundValuesOfThoseClassesRoundTrip() throws {
        let text = NSMutableAttributedString(string: "a📚c")
        text.addAttribute(NSAttributedString.Key("k"), value: "v", range: NSRange(location: 1, length: 2))
        #expect(try roundTrip(text)?.attribute(.init("k"), at: 2, effectiveRange: nil) as? String == "v")
        for indexes in [IndexSet(), IndexSet(3...9), IndexSet([0, 500, .max - 1])] {
            #expect(try roundTrip(indexes) == indexes)
        }
        #expect(try roundTrip(IndexPath(indexes: [0, .max])) == IndexPath(indexes: [0, .max]))
        #expect(try roundTrip(CharacterSet.letters.union(.decimalDigits))?.contains("\u{10400}") == true)
        #expect(try roundTrip(CharacterSet.letters)?.contains("a") == true)
        #expect(try roundTrip(NSCountedSet(array: ["a", "a"]))?.count(for: "a") == 2)
        #expect(try roundTrip(NSError(domain: "a", code: 1))?.domain == "a")
        #expect(try roundTrip(URLQueryItem(name: "a", value: nil))?.name == "a")
    }

    @Test func damagedBytesNeverTrap() throws {
        let value: [String: Any] = [
            "a": [1, "b", Date.distantPast, Decimal(2.5)] as [Any], "c": Set([URL(fileURLWithPath: "/d")]), "e": UUID(),
        ]
        let data = try secure.data(from: value)
        let refused = (0..<8 * data.count).count { bit in
            var damaged = data
            damaged[bit / 8] ^= 1 << (bit % 8)
            return (try? secure.value(from: damaged)) == nil
        }
        #expect(refused > 1_000)
    }

    @Test func customTransformersRunForwardAndMayBeRegisteredLate() throws {
        let (name, coder) = (NSValueTransformerName("Text"), TransformableCoder(transformerName: "Text"))
        #expect(failure { try coder.data(from: "a") }.contains("registered as \"Text\""))
        let transformer = TextTransformer()
        ValueTransformer.setValueTransformer(transformer, forName: name)
        #expect(
            ValueTransformer(forName: name) === transformer && ValueTransformer.valueTransformerNames().contains(name))
        #expect(try coder.data(from: "a") == Data([97]))
        #expect(try coder.value(from: Data([97])) as? String == "a")
        #expect(failure { try coder.data(from: 1) }.contains("needs Data"))
        ValueTransformer.setValueTransformer(nil, forName: name)
        #expect(ValueTransformer(forName: name) == nil)
    }

    @Test func builtInTransformers() {
        #expect(
            ValueTransformer(forName: .negateBooleanTransformerName)?.reverseTransformedValue(true) as? Bool == false)
        #expect(ValueTransformer(forName: .isNilTransformerName)?.transformedValue(nil) as? Bool == true)
        #expect(ValueTransformer(forName: .isNotNilTransformerName)?.transformedValue(nil) as? Bool == false)
    }
}
