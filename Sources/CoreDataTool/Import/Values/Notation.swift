import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataStorage

/// The options that say how dates and numbers are written.
struct Notation {
    private static let dates = Option(
        "--dates", of: DateNotation.Style.self,
        help: "How to read 03/04/2025, or a bare number. 2001 is seconds since then, as JSONEncoder writes.")
    private static let timeZone = Option(
        name: "--time-zone", placeholder: "ZONE", help: "For times without an offset. The default is UTC.")
    private static let decimal = Option("--decimal", of: NumberSpelling.Mark.self, help: "How to read 1,234 and 1.234.")

    static let options: [Option] = [dates, timeZone, decimal]

    private let dates: DateNotation
    private let numbers: NumberNotation

    init(_ arguments: Arguments) throws(UsageError) {
        let zoneName = arguments.value(of: Self.timeZone)
        let zone = zoneName.flatMap(TimeZone.init(identifier:))
        if let zoneName, zone == nil {
            throw UsageError("--time-zone takes a name such as Europe/Paris, not \"\(zoneName)\".")
        }
        dates = DateNotation(style: try arguments.choice(of: Self.dates), timeZone: zone)
        numbers = NumberNotation(mark: try arguments.choice(of: Self.decimal))
    }

    /// - Parameter prefersPoint: Whether `1.234` is a fraction, unless something says otherwise.
    func parser(for store: any Store, prefersPoint: Bool = true) -> ValueParser {
        var parser = ValueParser(store: store, dates: dates, numbers: numbers)
        parser.numbers.prefersPoint = prefersPoint
        return parser
    }
}
