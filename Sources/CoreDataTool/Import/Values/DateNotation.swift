import Foundation
import OpenCoreDataFoundation

/// How one file writes dates: as the user says, or as its other dates prove. Nothing is guessed.
struct DateNotation {
    enum Style: String, CaseIterable {
        case dmy, mdy, ymd, unix, excel
        case reference = "2001"
    }

    private static let secondsPerDay: Int = 86_400
    /// A spreadsheet's number for 1 January 2001.
    private static let referenceSerial: Double = 36_892

    var style: Style?
    /// For times without an offset. Nil stands for UTC.
    var timeZone: TimeZone?
    private var provenOrders: Set<DateSpelling.Order> = []

    init(style: Style? = nil, timeZone: TimeZone? = nil) { (self.style, self.timeZone) = (style, timeZone) }

    mutating func learn(from text: String) {
        // The commonest dates start with a year, and prove nothing.
        guard style == nil, !text.utf8.prefix(4).allSatisfy(\.isDigit), let date = DateSpelling(text),
            date.evidentOrder == nil, !date.hasShortYear,
            case let orders = [DateSpelling.Order.dmy, .mdy].filter({ date.day(in: $0) != nil }), orders.count == 1
        else { return }
        provenOrders.insert(orders[0])
    }

    /// Nil for text that is not a date.
    func secondsSince2001(_ text: String) throws(BadValue) -> Double? {
        guard let date = DateSpelling(text), let day = try day(of: date, text: text) else { return nil }
        let clock = date.clock(on: day)
        let offset = if let stated = date.offset { stated } else { try self.offset(at: clock, text: text) }
        return date.secondsSince2001(on: day, offset: offset)
    }

    /// Whether the user has said what a bare number means.
    var takesNumbers: Bool { style == .unix || style == .excel || style == .reference }

    func secondsSince2001(number: Double, text: String) throws(BadValue) -> Double {
        switch style {
        case _ where isExported(number, as: text): return number
        case .unix where abs(number) < 1e11: return number - Date.timeIntervalBetween1970AndReferenceDate
        case .reference where abs(number) < 1e11: return number
        case .unix, .reference:
            let year = style == .unix ? 1970 : 2001
            throw BadValue(
                "\(text.quoted) is too large for seconds since \(year). Is it in milliseconds or nanoseconds?")
        // Before March 1900, spreadsheets count a day that never was.
        case .excel where (61..<3e6).contains(number):
            let clock = ((number - Self.referenceSerial) * Double(Self.secondsPerDay) * 1000).rounded() / 1000
            return clock - Double(try offset(at: Int(clock), text: text))
        case .excel: throw BadValue("\(text.quoted) is not a spreadsheet's day from March 1900 on.")
        default:
            throw BadValue(
                "\(text.quoted) is a number, not a date. Pass --dates unix for seconds since 1970, "
                    + "--dates 2001 for seconds since 2001, as JSONEncoder writes them, or --dates excel for a spreadsheet's days."
            )
        }
    }

    /// A date too far away for a calendar is exported as the number that is stored. Only that very spelling counts,
    /// since nanoseconds since 1970 are as large.
    private func isExported(_ number: Double, as text: String) -> Bool {
        if number.isInfinite { return text.last?.isLetter == true }
        return !takesNumbers && abs(number) >= Timestamp.limit && text == number.description
    }

    private func day(of date: DateSpelling, text: String) throws(BadValue) -> Int? {
        if let order = date.evidentOrder { return date.day(in: order) }
        if let order = style.flatMap({ DateSpelling.Order(rawValue: $0.rawValue) }) {
            guard let day = date.day(in: order) else {
                throw BadValue("\(text.quoted) is no date under --dates \(order).")
            }
            return day
        }
        guard !date.hasShortYear else {
            throw BadValue("\(text.quoted) has a year of two digits. Pass --dates dmy, mdy or ymd to say where it is.")
        }
        if let day = date.evidentDay { return day }
        guard let dayFirst = date.day(in: .dmy), let monthFirst = date.day(in: .mdy) else { return nil }
        guard provenOrders.count == 1 else {
            throw BadValue("\(text.quoted) could have the day or the month first. Pass --dates dmy or --dates mdy.")
        }
        return provenOrders.contains(.dmy) ? dayFirst : monthFirst
    }

    private func offset(at clock: Int, text: String) throws(BadValue) -> Int {
        guard let timeZone else { return 0 }
        func offset(atInstant seconds: Int) -> Int {
            timeZone.secondsFromGMT(for: Date(timeIntervalSinceReferenceDate: Double(seconds)))
        }
        let nearby = Set([-Self.secondsPerDay, Self.secondsPerDay].map { offset(atInstant: clock + $0) })
        let fitting = nearby.filter { offset(atInstant: clock - $0) == $0 }
        guard fitting.count == 1, let only = fitting.first else {
            throw BadValue(
                "The clocks in \(timeZone.identifier) \(fitting.isEmpty ? "skip" : "repeat") \(text.quoted). "
                    + "Write its offset, as in +01:00.")
        }
        return only
    }
}
