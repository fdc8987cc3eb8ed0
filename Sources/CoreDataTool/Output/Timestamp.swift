/// Spells dates as ISO 8601 in UTC, to the microsecond.
///
/// Foundation's formatters stop at milliseconds, and switch to the Julian calendar before 1582.
enum Timestamp {
    /// The seconds from which on a date has no spelling: about three billion years.
    static let limit: Double = 1e17

    /// Nil for a value that is not finite, or is beyond the limit.
    static func text(secondsSince2001 seconds: Double) -> String? {
        guard abs(seconds) < limit else { return nil }
        let floor = seconds.rounded(.down)
        let (carry, microsecond) = Int(((seconds - floor) * 1e6).rounded()).flooredDivision(by: 1_000_000)
        let (days, second) = (Int(floor) + carry).flooredDivision(by: 86_400)
        let (year, month, day) = date(daysSince2001: days)
        let yearText = (0...9999).contains(year) ? digits(year, 4) : (year < 0 ? "-" : "+") + digits(abs(year), 6)
        let time = "\(digits(second / 3600, 2)):\(digits(second / 60 % 60, 2)):\(digits(second % 60, 2))"
        return "\(yearText)-\(digits(month, 2))-\(digits(day, 2))T\(time).\(digits(microsecond, 6))Z"
    }

    /// Nil if there is no such day.
    static func daysSince2001(year: Int, month: Int, day: Int) -> Int? {
        let lengths = monthLengths(in: year)
        guard (1...12).contains(month), (1...lengths[month - 1]).contains(day) else { return nil }
        let (cycles, years) = (year - 2001).flooredDivision(by: 400)
        return cycles * 146_097 + years * 365 + years / 4 - years / 100 + lengths[..<(month - 1)].reduce(day - 1, +)
    }

    private static func monthLengths(in year: Int) -> [Int] {
        let isLeap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
        return [31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    }

    /// 2001 opens a 400-year cycle, so the extra day of a cycle, or of four years, falls in its last part.
    private static func date(daysSince2001 days: Int) -> (year: Int, month: Int, day: Int) {
        var (year, day) = days.flooredDivision(by: 146_097)
        year = 2001 + year * 400
        for (years, length, last) in [(100, 36_524, 3), (4, 1461, 24), (1, 365, 3)] {
            let count = min(day / length, last)
            year += count * years
            day -= count * length
        }
        var month = 1
        for length in monthLengths(in: year).dropLast() {
            if day < length { break }
            day -= length
            month += 1
        }
        return (year, month, day + 1)
    }

    private static func digits(_ number: Int, _ count: Int) -> String {
        let text = String(number)
        return String(repeating: "0", count: max(0, count - text.utf8.count)) + text
    }
}

extension Int {
    fileprivate func flooredDivision(by divisor: Int) -> (quotient: Int, remainder: Int) {
        let (quotient, remainder) = quotientAndRemainder(dividingBy: divisor)
        return remainder < 0 ? (quotient - 1, remainder + divisor) : (quotient, remainder)
    }
}
