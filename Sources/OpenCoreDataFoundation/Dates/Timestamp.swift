/// Spells dates as ISO 8601 in UTC, with six decimals or as many more as it takes to read back the same date.
///
/// Foundation's formatters stop at milliseconds, and switch to the Julian calendar before 1582.
package enum Timestamp {
    /// The seconds from which on a date has no spelling: about three billion years.
    package static let limit: Double = 1e17

    /// Nil for a value that is not finite, or is beyond the limit.
    package static func text(secondsSince2001 seconds: Double) -> String? {
        guard abs(seconds) < limit else { return nil }
        let (days, second) = Int(seconds.rounded(.down)).flooredDivision(by: 86_400)
        let fraction = seconds < 0 ? complement(decimals(of: -seconds)) : decimals(of: seconds)
        let padding = String(repeating: "0", count: max(0, 6 - fraction.utf8.count))
        let (year, month, day) = date(daysSince2001: days)
        let yearText = (0...9999).contains(year) ? digits(year, 4) : (year < 0 ? "-" : "+") + digits(abs(year), 6)
        let time = "\(digits(second / 3600, 2)):\(digits(second / 60 % 60, 2)):\(digits(second % 60, 2))"
        return "\(yearText)-\(digits(month, 2))-\(digits(day, 2))T\(time).\(fraction)\(padding)Z"
    }

    /// The double nearest to whole seconds plus the digits of a fraction. Adding two doubles would round twice.
    static func seconds(whole: Int, fraction: String) -> Double {
        guard fraction.utf8.contains(where: { $0 != UInt8(ascii: "0") }) else { return Double(whole) }
        return Double(whole < 0 ? "-\(-whole - 1).\(complement(fraction))" : "\(whole).\(fraction)") ?? .nan
    }

    /// The digits after the point in the shortest spelling that reads back as this positive number.
    private static func decimals(of number: Double) -> String {
        guard number != number.rounded(.down) else { return "" }
        let parts = number.description.split(separator: "e")
        // A small number is spelt like 1.25e-07.
        guard parts.count == 2, let exponent = Int(parts[1]) else {
            return String(parts[0].drop { $0 != "." }.dropFirst())
        }
        return String(repeating: "0", count: -exponent - 1) + parts[0].filter { $0 != "." }
    }

    /// The digits of 1 minus a fraction. Before 2001 the number counts backward, while a clock's fraction counts forward.
    private static func complement(_ fraction: String) -> String {
        let zero = UInt8(ascii: "0")
        var digits = Array(fraction.utf8)
        while digits.last == zero { digits.removeLast() }
        for index in digits.indices {
            digits[index] = zero + (index == digits.count - 1 ? 10 : 9) - (digits[index] - zero)
        }
        return String(decoding: digits, as: UTF8.self)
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
