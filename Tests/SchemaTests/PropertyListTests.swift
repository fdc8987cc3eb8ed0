import Foundation
import OpenCoreDataFoundation
import Testing

@testable import OpenCoreDataSchema

struct PropertyListTests {
    private let sample: PropertyList = .dictionary([
        "integers": .array([0, 255, 256, 65536, 1 << 32, -1, .min, .max].map(PropertyList.integer)),
        "texts": .array(["", "fourteen chars", "fifteen letters", "naïve 📚"].map(PropertyList.string)),
        "others": .array([
            .boolean(true), .boolean(false), .real(-0.25), .date(Date(timeIntervalSinceReferenceDate: 60)),
        ]),
        "bytes": .data(Data(repeating: 7, count: 70000)),
        "many": .array((0..<300).map { .integer($0) }),
        "empty": .array([.array([]), .dictionary([:])]),
    ])

    @Test func uidsOfEveryWidthSurvive() throws {
        let uids = PropertyList.array([0, 255, 256, 70000].map(PropertyList.uid))
        #expect(try PropertyList(reading: BinaryPropertyListWriter.write(uids)) == uids)
    }

    @Test(arguments: [PropertyListSerialization.PropertyListFormat.binary, .xml])
    func foundationReadsOursAndWeReadIts(format: PropertyListSerialization.PropertyListFormat) throws {
        let written = BinaryPropertyListWriter.write(sample)
        #expect(try PropertyList(reading: written) == sample)
        let object = try PropertyListSerialization.propertyList(from: written, format: nil)
        let rewritten = try PropertyListSerialization.data(fromPropertyList: object, format: format, options: 0)
        #expect(try PropertyList(reading: rewritten) == sample)
    }

    @Test func anArrayThatContainsItselfIsRefused() {
        let trailer: [UInt8] = [0, 0, 0, 0, 0, 0, 1, 1] + [1, 0, 10].flatMap { [0, 0, 0, 0, 0, 0, 0, $0] }
        let file = Data(PropertyList.binaryMagic + [0xA1, 0, 8] + trailer)
        let error = #expect(throws: FormatError.self) { try PropertyList(reading: file) }
        #expect(error?.cause == "its property list is damaged or cut short")
    }

    @Test func deepNestingIsRefused() {
        let file = BinaryPropertyListWriter.write((0..<100).reduce(.integer(0)) { inner, _ in .array([inner]) })
        let error = #expect(throws: FormatError.self) { try PropertyList(reading: file) }
        #expect(error?.cause == "its property list is nested too deeply")
    }

    @Test func xmlIsHeldToTheLimitsOfAModel() {
        func cause(of text: String) -> String? {
            #expect(throws: FormatError.self) { try PropertyList(reading: Data(text.utf8)) }?.cause
        }
        let deep = String(repeating: "<array>", count: 100) + String(repeating: "</array>", count: 100)
        #expect(cause(of: deep) == "its property list is nested too deeply")
        let wide = "<array>\(String(repeating: "<true/>", count: ModelLimits.xmlTags))</array>"
        #expect(cause(of: wide) == "it has more than 1000000 tags")
    }

    @Test(arguments: [0, 1, 1 << 16, 300_000]) func deflateRoundTripsWithinItsLimit(size: Int) throws {
        let data = Data((0..<size).map { UInt8(truncatingIfNeeded: $0 * $0 >> 9) })
        let compressed = try Deflate.compress(data)
        #expect(try Deflate.decompress(compressed, limit: size) == data)
        let tooLarge = #expect(throws: FormatError.self) { try Deflate.decompress(compressed, limit: size - 1) }
        #expect(tooLarge?.cause == "it expands to more than \(size - 1) bytes")
        let cut = #expect(throws: FormatError.self) { try Deflate.decompress(compressed.dropLast(), limit: size) }
        #expect(cut?.cause == "its compressed data is damaged or cut short")
    }
}
