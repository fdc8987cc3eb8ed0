import Foundation

/// Looks at an archived object before one of Foundation's classes decodes it, because many of them trap on a field that
/// is missing or out of range.
struct FoundationScreen {
    /// A decoder whose current object is the one to check.
    let coder: NSCoder

    /// Whether the class traps whatever it is given, or even when it is asked about secure coding.
    static func alwaysTraps(_ type: AnyClass) -> Bool {
        sequence(first: type, next: _getSuperclass).contains { trapping.contains(String(reflecting: $0)) }
    }

    private static let trapping: Set<String> = Set(
        [
            "NSOrthography", "NSTextCheckingResult", "MeasurementFormatter", "DateComponentsFormatter",
            "PersonNameComponentsFormatter", "_NSCFArray", "_NSCFCharacterSet", "_NSCFDictionary", "_NSCFSet",
        ].map { "Foundation.\($0)" })

    /// Why an object of the class `holder` would trap on a sound value, at once or when the value is read from it.
    static func objection(to value: Any, of type: AnyClass, in holder: AnyClass) -> String? {
        if type is NSError.Type, holder is NSSet.Type || holder is NSOrderedSet.Type {
            return "it has an error in a set, which Foundation on Linux cannot hash"
        }
        // Foundation's own classes hand out a dictionary as a Swift one, whose keys must be `Hashable`.
        guard type is NSDictionary.Type, let keys = (value as? NSDictionary)?.allKeys,
            keys.contains(where: { $0 is NSArray || $0 is NSDictionary }),
            String(reflecting: holder).hasPrefix("Foundation.")
        else { return nil }
        return "an inner dictionary has an array or a dictionary as a key, which Foundation on Linux cannot hand out"
    }

    func passes(_ type: AnyClass) -> Bool {
        // By name, since some of these cannot be named in Swift on Linux.
        let name = String(reflecting: type)
        guard name.hasPrefix("Foundation.") else { return true }
        return switch name.dropFirst("Foundation.".count) {
        case "NSError": string("NSDomain") != nil
        case "NSURLQueryItem": string("NS.name") != nil
        case "NSIndexPath": packedIntegers("NSIndexPathData") != nil
        case "NSIndexSet", "NSMutableIndexSet": hasRisingRanges
        case "NSAttributedString", "NSMutableAttributedString": hasFittingRuns
        case "NSCountedSet": hasModestCounts
        case "NSCharacterSet", "NSMutableCharacterSet": hasOnlyUnicode
        case "NSRegularExpression": coder.decodeInteger(forKey: "NSOptions") >= 0
        case "ISO8601DateFormatter": coder.decodeInteger(forKey: "NS.formatOptions") >= 0
        case "NSValue": coder.containsValue(forKey: "NS.special")
        default: true
        }
    }

    private var hasRisingRanges: Bool {
        let count = coder.decodeInteger(forKey: "NSRangeCount")
        let numbers = count == 1 ? ["NSLocation", "NSLength"].map(coder.decodeInteger) : packedIntegers("NSRangeData")
        guard let numbers, numbers.count / 2 == count else { return false }
        var end = 0
        for range in 0..<count {
            let (location, length) = (numbers[2 * range], numbers[2 * range + 1])
            guard location >= end, length >= 0, length <= .max - location else { return false }
            end = location + length
        }
        return true
    }

    /// Each run is a length, and then the position of its attributes.
    private var hasFittingRuns: Bool {
        guard let numbers = packedIntegers("NSAttributeInfo") else { return false }
        var rest = string("NSString")?.length ?? 0
        for run in stride(from: 0, to: numbers.count, by: 2) where rest > 0 { rest -= numbers[run] }
        return rest >= 0
    }

    /// Foundation adds each member as often as its count says.
    private var hasModestCounts: Bool {
        var (member, rest) = (0, KeyedCoding.sharingLimit)
        while rest >= 0, coder.containsValue(forKey: "NS.count\(member)") {
            rest -= max(coder.decodeInteger(forKey: "NS.count\(member)"), 0)
            member += 1
        }
        return rest >= 0
    }

    /// A bitmap has 8,192 bytes for the first plane, and for each further plane its number and as many again.
    private var hasOnlyUnicode: Bool {
        let range = UInt64(bitPattern: coder.decodeInt64(forKey: "NSRange"))
        let bitmap = bytes("NSBitmapObject")
        return (range >> 32) + (range & 0xFFFF_FFFF) <= 0x11_0000
            && stride(from: 8192, to: bitmap.count, by: 8193).allSatisfy { (1...16).contains(bitmap[$0]) }
    }

    private func string(_ key: String) -> NSString? { coder.decodeObject(of: NSString.self, forKey: key) }

    private func bytes(_ key: String) -> [UInt8] {
        coder.decodeObject(of: NSData.self, forKey: key).map { [UInt8](Data(referencing: $0)) } ?? []
    }

    /// Seven bits to a byte, lowest first, with the high bit set in all but the last. Nil if one is cut or too long.
    private func packedIntegers(_ key: String) -> [Int]? {
        var integers: [Int] = []
        var (integer, shift) = (0, 0)
        for byte in bytes(key) {
            guard shift < 63 else { return nil }
            integer |= Int(byte & 0x7F) << shift
            shift += 7
            guard byte < 0x80 else { continue }
            integers.append(integer)
            (integer, shift) = (0, 0)
        }
        return shift == 0 ? integers : nil
    }
}
