import Foundation
import Testing

struct ConstantTests {
    @Test func classifiesNumbers() {
        let sevens: [Any] = [7, Int8(7), Int16(7), Int32(7), UInt(7), UInt8(7), Int128(7), NSNumber(value: Int8(7))]
        #expect(sevens.allSatisfy { Constant($0) == .integer(7) })
        let halves: [Any] = [0.5, Float(0.5), CGFloat(0.5), NSNumber(value: 0.5), NSNumber(value: Float(0.5))]
        #expect(halves.allSatisfy { Constant($0) == .double(0.5) })
        #expect(Constant(true) == .boolean(true))
        #expect(Constant(NSNumber(value: false)) == .boolean(false))
        #expect(Constant(NSNumber(value: 1)) == .integer(1))
        #expect(Constant(UInt64.max) == .decimal(Decimal(UInt64.max)))
        #expect(Constant(NSNumber(value: UInt64.max)) == .decimal(Decimal(UInt64.max)))
        #expect(Constant(NSDecimalNumber(string: "2.5")) == .decimal(2.5))
    }

    @Test func flattensOptionals() {
        let missing: Int?? = .some(nil)
        let present: Int?? = 3
        #expect(Constant(missing as Any) == .null)
        #expect(Constant(present as Any) == .integer(3))
        #expect(Constant(NSNull()) == .null)
        #expect(Constant([1, nil] as [Int?]) == .array([.integer(1), .null]))
    }

    @Test func classifiesFoundationObjects() throws {
        let (date, uuid) = (Date(timeIntervalSinceReferenceDate: 0.123456789), UUID())
        let url = try #require(URL(string: "https://example.com/a?b"))
        #expect(Constant(date as NSDate) == .date(date))
        #expect(Constant(uuid as NSUUID) == .uuid(uuid))
        #expect(Constant(url as NSURL) == .url(url))
        #expect(Constant(NSMutableData(data: Data([0, 1]))) == .data(Data([0, 1])))
        #expect(Constant(NSMutableString(string: "a\0é")) == .string("a\0é"))
        #expect(Constant("xyz".dropFirst()) == .string("yz"))
        #expect(Constant(NSArray(array: [1, true, "a"])) == .array([.integer(1), .boolean(true), .string("a")]))
        #expect(Constant(NSOrderedSet(array: [2, 1])) == .array([.integer(2), .integer(1)]))
        #expect(Constant(NSSet(array: ["a"])) == .set([.string("a")]))
        #expect(Constant(Set<AnyHashable>([4])) == .set([.integer(4)]))
        #expect(Constant(["a": 1]) == .object(Opaque(["a": 1])))
    }

    @Test func keepsACopyOfMutableValues() {
        let (string, data) = (NSMutableString(string: "a"), NSMutableData(data: Data([1])))
        let constants = [Constant(string), Constant(data)]
        string.append("b")
        data.resetBytes(in: NSRange(location: 0, length: 1))
        #expect(constants == [.string("a"), .data(Data([1]))])
    }

    @Test func stringsAreEqualOnlyByTheirBytes() { #expect(Constant("\u{E9}") != Constant("e\u{301}")) }

    @Test func publicValuesCastAsOnApplePlatforms() {
        #expect(Constant(Int16(3)).publicValue as? Int == 3)
        #expect(Constant(true).publicValue as? Bool == true)
        #expect(Constant(Decimal(2.5)).publicValue as? NSDecimalNumber == NSDecimalNumber(string: "2.5"))
        #expect(Constant(["a", "b"]).publicValue as? [String] == ["a", "b"])
        #expect(Constant(Set([1, 2])).publicValue as? Set<Int> == [1, 2])
        #expect((Constant(Set([Decimal(1), 2.5])).publicValue as? NSSet)?.count == 2)
        #expect(Constant.null.publicValue == nil)
    }
}
