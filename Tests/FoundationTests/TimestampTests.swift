import Foundation
import OpenCoreDataTestSupport
import Testing

struct TimestampTests {
    @Test(arguments: [
        (0, "2001-01-01T00:00:00.000000Z"), (-0.000001, "2000-12-31T23:59:59.999999Z"),
        (0.9999999, "2001-01-01T00:00:00.9999999Z"), (730_902_896.123456, "2024-02-29T12:34:56.123456Z"),
        (-1.25e-8, "2000-12-31T23:59:59.9999999875Z"), (-1.5, "2000-12-31T23:59:58.500000Z"),
        (-63_114_076_800, "0000-12-30T00:00:00.000000Z"), (63_113_904_000, "4001-01-01T00:00:00.000000Z"),
        (-13_197_686_400, "1582-10-14T00:00:00.000000Z"), (252_423_993_600, "+010000-01-01T00:00:00.000000Z"),
        (-63_145_612_800, "-000001-12-31T00:00:00.000000Z"),
    ])
    func datesAreProlepticGregorian(seconds: Double, text: String) {
        #expect(Timestamp.text(secondsSince2001: seconds) == text)
        #expect(DateSpelling(text)?.evidentSecondsSince2001 == seconds)
    }

    @Test func datesAgreeWithFoundationSinceTheGregorianReform() {
        var generator = SeededGenerator(seed: 1)
        for _ in 0..<2000 {
            let seconds = Double(generator.below(200_000_000_000) - 12_000_000_000)
            let expected = Date(timeIntervalSinceReferenceDate: seconds).ISO8601Format().dropLast() + ".000000Z"
            #expect(Timestamp.text(secondsSince2001: seconds) == String(expected))
        }
    }

    @Test func everyBitOfADateComesBack() {
        var random = SeededGenerator(seed: 2)
        let dates = (0..<2000).map { _ in
            Double.random(in: -1...1, using: &random) * pow(2, Double(random.below(90) - 34))
        }
        for seconds in dates + [.leastNonzeroMagnitude, -.leastNonzeroMagnitude, Timestamp.limit.nextDown] {
            let read = Timestamp.text(secondsSince2001: seconds).flatMap(DateSpelling.init)?.evidentSecondsSince2001
            #expect(read?.bitPattern == seconds.bitPattern, "\(seconds)")
        }
    }

    @Test func castReadsADateAsAFileDoes() {
        let date = Date(timeIntervalSinceReferenceDate: 86_400.5)
        #expect(NSPredicate(format: "SELF == CAST('2001-01-02T01:00:00.5+01:00', 'NSDate')").evaluate(with: date))
        #expect(DateSpelling("03/04/2025")?.evidentSecondsSince2001 == nil)
    }
}
