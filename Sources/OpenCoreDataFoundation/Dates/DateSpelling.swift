/// A date as people write it, with or without a time: ISO 8601, three numbers, or an English month's name.
///
/// Predicates and imported files share it, so that one spelling is one moment in both.
package struct DateSpelling {
    package enum Order: String {
        case dmy, mdy, ymd
    }

    private struct Number {
        var value: Int
        let width: Int
    }

    private static let months: [String] = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
        "december",
    ]
    private static let weekdays: [String] = [
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
    ]
    private static let fillers: Set<String> = ["t", "at", "of", "st", "nd", "rd", "th"]

    private var numbers: [Number] = []
    private var namedMonth: Int?
    /// Since midnight.
    private var second: Int = 0
    /// The digits after the seconds' point.
    private var fraction: String = ""
    /// In seconds east of UTC, if the text says.
    package private(set) var offset: Int?

    package init?(_ text: String) {
        // Apple's formatters put a narrow no-break space before AM and PM.
        let bytes: [UInt8] = text.unicodeScalars.map {
            $0.isASCII ? UInt8($0.value) | (("A"..."Z").contains($0) ? 0x20 : 0) : $0.properties.isWhitespace ? 0x20 : 0
        }
        var timeStart = bytes.endIndex
        if let colon = bytes.firstIndex(of: UInt8(ascii: ":")) {
            timeStart = bytes[..<colon].lastIndex { !$0.isDigit }.map { $0 + 1 } ?? 0
            guard readTime(bytes[timeStart...]) else { return nil }
        }
        guard readDay(bytes[..<timeStart]) else { return nil }
    }

    /// Whether the year has only two digits, so that nothing shows which number it is.
    package var hasShortYear: Bool { numbers.allSatisfy { $0.width <= 2 } }

    /// The order that the spelling itself settles.
    package var evidentOrder: Order? {
        if numbers[0].width > 2 { return .ymd }
        return namedMonth != nil && !hasShortYear ? .dmy : nil
    }

    /// The days since 2001, if the spelling can mean only one day.
    package var evidentDay: Int? {
        if let evidentOrder { return day(in: evidentOrder) }
        guard !hasShortYear else { return nil }
        let days = Set([day(in: .dmy), day(in: .mdy)].compactMap(\.self))
        return days.count == 1 ? days.first : nil
    }

    /// The moment, if the spelling can mean only one day. A time without an offset is in UTC.
    package var evidentSecondsSince2001: Double? { evidentDay.map { secondsSince2001(on: $0, offset: offset ?? 0) } }

    /// The whole seconds since 2001 that a clock shows at this time of the day.
    package func clock(on day: Int) -> Int { day * 86_400 + second }

    /// The moment at which a clock that is `offset` seconds east of UTC shows this time of the day.
    package func secondsSince2001(on day: Int, offset: Int) -> Double {
        Timestamp.seconds(whole: clock(on: day) - offset, fraction: fraction)
    }

    /// The days since 2001, or nil if there is no such day.
    package func day(in order: Order) -> Int? {
        var parts = numbers
        if let namedMonth { parts.insert(Number(value: namedMonth, width: 2), at: order == .mdy ? 0 : 1) }
        let (year, month, day) =
            switch order {
            case .ymd: (parts[0], parts[1], parts[2])
            case .dmy: (parts[2], parts[1], parts[0])
            case .mdy: (parts[2], parts[0], parts[1])
            }
        guard year.width == 2 || year.width >= 4, month.width <= 2, day.width <= 2 else { return nil }
        // POSIX's rule for two digits.
        let century = year.width > 2 ? 0 : year.value < 69 ? 2000 : 1900
        return Timestamp.daysSince2001(year: century + year.value, month: month.value, day: day.value)
    }

    private mutating func readDay(_ bytes: ArraySlice<UInt8>) -> Bool {
        var rest = bytes
        // ISO 8601 gives a sign to a year beyond four digits.
        let isNegative = rest.take("-")
        let isSigned = isNegative || rest.take("+")
        while let next = rest.first {
            if next.isDigit {
                guard let (value, width) = rest.takeNumber() else { return false }
                numbers.append(Number(value: value, width: width))
            } else if case let word = rest.takeWord(), !word.isEmpty {
                func isShortFor(_ name: String) -> Bool { word.utf8.count >= 3 && name.hasPrefix(word) }
                if Self.fillers.contains(word) || Self.weekdays.contains(where: isShortFor) { continue }
                guard namedMonth == nil, let index = Self.months.firstIndex(where: isShortFor) else { return false }
                namedMonth = index + 1
            } else {
                guard " -/.,".utf8.contains(rest.removeFirst()) else { return false }
            }
        }
        if namedMonth == nil, numbers.count == 1, numbers[0].width == 8, case let whole = numbers[0].value {
            numbers = [(whole / 10000, 4), (whole / 100 % 100, 2), (whole % 100, 2)].map(Number.init)
        }
        guard numbers.count == (namedMonth == nil ? 3 : 2), numbers.dropFirst().allSatisfy({ $0.width <= 4 }),
            isSigned == (numbers[0].width > 4)
        else { return false }
        if isNegative { numbers[0].value.negate() }
        return true
    }

    private mutating func readTime(_ bytes: ArraySlice<UInt8>) -> Bool {
        var rest = bytes
        guard var hour = rest.takeNumber()?.value, rest.take(":"), let minute = rest.takeSixtieths() else {
            return false
        }
        if rest.take(":") {
            guard let seconds = rest.takeSixtieths() else { return false }
            second = seconds
            if rest.take(".") || rest.take(",") {
                let digits = rest.prefix(while: \.isDigit)
                rest = rest.dropFirst(digits.count)
                fraction = String(decoding: digits, as: UTF8.self)
            }
        }
        var word = rest.takeSpacedWord()
        if word == "am" || word == "pm" {
            guard (1...12).contains(hour) else { return false }
            hour = hour % 12 + (word == "pm" ? 12 : 0)
            word = rest.takeSpacedWord()
        }
        guard hour < 24, ["", "z", "utc", "gmt"].contains(word) else { return false }
        second += hour * 3600 + minute * 60
        if !word.isEmpty { offset = 0 }
        if rest.isEmpty { return true }
        let sign = rest.take("-") ? -1 : rest.take("+") ? 1 : 0
        guard sign != 0, let (number, width) = rest.takeNumber(), width != 3, width <= 4,
            let minutes = width == 4 ? number % 100 : rest.take(":") ? rest.takeSixtieths() : 0,
            case let hours = width == 4 ? number / 100 : number, hours < 24, minutes < 60
        else { return false }
        offset = sign * (hours * 3600 + minutes * 60)
        return rest.isEmpty
    }
}

extension UInt8 {
    package var isDigit: Bool { self >= 0x30 && self <= 0x39 }
}

extension ArraySlice<UInt8> {
    fileprivate mutating func take(_ symbol: Unicode.Scalar) -> Bool {
        guard first == UInt8(ascii: symbol) else { return false }
        removeFirst()
        return true
    }

    /// Ten digits hold any year that `Timestamp` writes.
    fileprivate mutating func takeNumber() -> (value: Int, width: Int)? {
        var (value, width) = (0, 0)
        while let digit = first, digit.isDigit, width <= 10 {
            (value, width) = (value * 10 + Int(digit - 0x30), width + 1)
            removeFirst()
        }
        return width > 0 && width <= 10 ? (value, width) : nil
    }

    fileprivate mutating func takeSixtieths() -> Int? {
        takeNumber().flatMap { $0.width == 2 && $0.value < 60 ? $0.value : nil }
    }

    fileprivate mutating func takeWord() -> String {
        let letters = prefix { $0 >= UInt8(ascii: "a") && $0 <= UInt8(ascii: "z") }
        self = dropFirst(letters.count)
        return String(decoding: letters, as: UTF8.self)
    }

    fileprivate mutating func takeSpacedWord() -> String {
        while take(" ") {}
        return takeWord()
    }
}
