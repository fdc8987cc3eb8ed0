import OpenCoreDataFoundation

/// A number as people write it, and what it means under each decimal mark.
struct NumberSpelling {
    enum Mark: String, CaseIterable {
        case point, comma

        fileprivate var byte: UInt8 { UInt8(ascii: self == .point ? "." : ",") }
    }

    /// The readings, as `Double.init` takes them. At least one is there.
    private let withPoint: String?
    private let withComma: String?

    init?(_ text: String) {
        let bytes = text.utf8.allSatisfy { $0 < 0x80 } ? Array(text.utf8) : text.unicodeScalars.map(Self.plain)
        (withPoint, withComma) = (Self.reading(bytes[...], mark: .point), Self.reading(bytes[...], mark: .comma))
        if withPoint == nil, withComma == nil { return nil }
    }

    func reading(with mark: Mark) -> String? { mark == .point ? withPoint : withComma }

    /// The mark that the spelling proves, as `1,5` does.
    var provenMark: Mark? { withPoint == nil ? .comma : withComma == nil ? .point : nil }

    /// Nil for a spelling such as `1,234`.
    var onlyReading: String? { provenMark.flatMap(reading) ?? (withPoint == withComma ? withPoint : nil) }

    private static func plain(_ scalar: Unicode.Scalar) -> UInt8 {
        switch scalar.value {
        case 0..<0x80: UInt8(scalar.value)
        case 0xA0, 0x2009, 0x202F: UInt8(ascii: " ")
        case 0x2019: UInt8(ascii: "'")
        case 0x2212: UInt8(ascii: "-")
        // Full-width forms.
        case 0xFF01...0xFF5E: UInt8(scalar.value - 0xFEE0)
        default: UInt8(ascii: "?")
        }
    }

    private static func reading(_ bytes: ArraySlice<UInt8>, mark: Mark) -> String? {
        var rest = bytes
        var result: [UInt8] = []
        func take(_ symbols: String) -> Bool {
            guard let next = rest.first, symbols.utf8.contains(next) else { return false }
            result.append(rest.removeFirst())
            return true
        }
        func takeDigits() -> Int {
            let digits = rest.prefix(while: \.isDigit)
            result += digits
            rest = rest.dropFirst(digits.count)
            return digits.count
        }
        _ = take("+-")
        let hasLeadingZero = rest.first == UInt8(ascii: "0")
        var count = takeDigits()
        if let separator = rest.first, separator != mark.byte, "., '".utf8.contains(separator) {
            guard (1...3).contains(count), !hasLeadingZero else { return nil }
            while rest.first == separator {
                rest.removeFirst()
                guard takeDigits() == 3 else { return nil }
            }
            // Nobody groups the digits before an exponent.
            if rest.contains(where: { $0 | 0x20 == UInt8(ascii: "e") }) { return nil }
        }
        if rest.first == mark.byte {
            rest.removeFirst()
            result.append(UInt8(ascii: "."))
            count += takeDigits()
        }
        if take("eE") {
            _ = take("+-")
            guard takeDigits() > 0 else { return nil }
        }
        return count > 0 && rest.isEmpty ? String(decoding: result, as: UTF8.self) : nil
    }
}
