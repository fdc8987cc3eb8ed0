import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Turns what a file says into what an attribute holds. What would not be kept as it is written is refused.
struct ValueParser {
    /// In anything but text, these mean nil.
    private static let nilWords: Set<String> = ["", "null", "nil", "na", "n/a", "nan", "\\n"]
    private static let truths: Set<String> = [
        "true", "t", "yes", "y", "on", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí",
    ]
    private static let falsehoods: Set<String> = [
        "false", "f", "no", "n", "off", "0", "falsch", "nein", "faux", "non", "falso",
    ]
    private static let infinities: [String: Double] = [
        "inf": .infinity, "infinity": .infinity, "-inf": -.infinity, "-infinity": -.infinity,
    ]

    let store: any Store
    var dates: DateNotation
    var numbers: NumberNotation
    /// Whether a transformable without a transformer of the app's own takes only a keyed archive.
    var checksArchives: Bool = true
    /// Whether the values come from an export, and so may be odd ones that Apple's framework stored: NaN in a decimal,
    /// or a whole number beyond its type's range.
    var isRestoring: Bool = false

    mutating func learn(from value: JSON, for attribute: Property) {
        guard case .string(let text) = value else { return }
        if attribute.type == .date { dates.learn(from: text) }
        if attribute.type.isNumeric { numbers.learn(from: text) }
    }

    /// Sets the attribute's cell, or all those of a composite.
    func assign(_ value: JSON, to attribute: Property, in row: inout Row) throws {
        if value.marksUnreadable { return }
        guard attribute.isComposite else { return row[attribute.slot] = try self.value(value, for: attribute) }
        for leaf in attribute.cells { row.setNull(at: leaf.slot) }
        switch value {
        case .null, .string(""): break
        case .string(let text) where text.hasPrefix("{"): try assign(JSONScanner.parse(text), to: attribute, in: &row)
        case .object(let pairs):
            for (name, value) in pairs {
                guard let element = attribute.element(named: name), element.isStored else {
                    throw BadValue(store.schema.unknownElementMessage(name.fitted(to: 48), in: attribute))
                }
                try assign(value, to: element, in: &row)
            }
        default: throw BadValue("\(value.shown) is not a JSON object, which a composite attribute takes.")
        }
    }

    func value(_ value: JSON, for attribute: Property) throws(BadValue) -> Value {
        let type = attribute.type
        var result: Value?
        switch value {
        case .null: return .null
        case .string(let text) where type == .string, .number(let text) where type == .string: return .text(text)
        case .string("NaN") where type == .decimal && isRestoring: return .decimal(.nan)
        case .string(let text): result = try self.value(text, of: type)
        case .number(let text) where type == .date:
            result = try date(fromNumber: text, spelt: text)
        case .number(let text) where type.isNumeric && type != .boolean: result = try number(text, of: type)
        case .number(let text) where type == .boolean: result = try self.value(text, of: type)
        case .boolean(let flag) where type == .boolean: result = .integer(flag ? 1 : 0)
        default: break
        }
        guard let result else { throw BadValue("\(value.shown) is not \(Self.expectation(of: type)).") }
        if case .integer = result, isRestoring { return result }
        if case .bytes(let data) = result, checksArchives, attribute.holdsArchives, !DataDecoder.isKeyedArchive(data) {
            throw BadValue("\(value.shown) is not a keyed archive in Base64, so the app could not read it.")
        }
        guard result.fits(type) else { throw BadValue("\(value.shown) is outside the range of \(type.name).") }
        return result
    }

    private func value(_ spelling: String, of type: AttributeType) throws(BadValue) -> Value? {
        if type.isNumeric, type != .boolean, numbers.isPlain(spelling) { return try number(spelling, of: type) }
        let isPadded = spelling.first?.isWhitespace == true || spelling.last?.isWhitespace == true
        let text = isPadded ? spelling.trimmingCharacters(in: .whitespacesAndNewlines) : spelling
        if type == .uri { return .text(text) }
        if type == .binary || type == .transformable { return Data(base64Encoded: text).map(Value.bytes) }
        let word = text.utf8.count < 12 ? text.lowercased() : text
        if Self.nilWords.contains(word) { return .null }
        switch type {
        case .boolean:
            return Self.truths.contains(word) ? .integer(1) : Self.falsehoods.contains(word) ? .integer(0) : nil
        case .uuid: return Self.uuid(text).flatMap { Value.natural(.uuid($0))?.value }
        case .date:
            if !dates.takesNumbers, let seconds = try dates.secondsSince2001(text) { return .real(seconds) }
            if let plain = try Self.infinities[word] == nil ? numbers.plain(text, isWhole: false) : word {
                return try date(fromNumber: plain, spelt: text)
            }
            return try dates.secondsSince2001(text).map(Value.real)
        case _ where type.isNumeric:
            if Self.infinities[word] != nil { return try number(word, of: type) }
            guard let plain = try numbers.plain(text, isWhole: type.isInteger) else { return nil }
            // From twelve digits on, a spreadsheet shows and saves only the first few.
            if type.isInteger, plain.utf8.contains(where: { $0 | 0x20 == UInt8(ascii: "e") }),
                abs(Double(plain) ?? 0) >= 1e11
            {
                throw BadValue("\(text.quoted) may have lost digits in a spreadsheet. Write the number in full.")
            }
            return try number(plain, of: type)
        default: return nil
        }
    }

    private func date(fromNumber plain: String, spelt text: String) throws(BadValue) -> Value? {
        guard let number = Double(plain) else { return nil }
        return number.isNaN ? .null : .real(try dates.secondsSince2001(number: number, text: text))
    }

    private func number(_ plain: String, of type: AttributeType) throws(BadValue) -> Value? {
        if type.isInteger, let integer = Int64(plain) { return .integer(integer) }
        guard let real = Double(plain) else { return nil }
        if real.isNaN { return .null }
        let isSpeltOut = plain.utf8.last.map { $0 > UInt8(ascii: "9") } == true
        guard real.isFinite || isSpeltOut else {
            throw BadValue("\(plain.quoted) is outside the range of \(type.name).")
        }
        if type == .double || type == .float { return Value(.double(real), storedAs: type) }
        guard !isSpeltOut else { return nil }
        // A real is how a value says that it is beyond the type's range.
        guard let decimal = Decimal(string: plain) else { return .real(real) }
        let digits = decimal.description
        if type == .decimal {
            // Decimal drops the digits that it cannot hold.
            guard Self.significantDigits(of: digits) == Self.significantDigits(of: plain) else {
                throw BadValue("\(plain.quoted) has more digits than a Decimal holds. Round it to 38.")
            }
            return .decimal(decimal)
        }
        return digits.contains(".") ? nil : Int64(digits).map(Value.integer) ?? .real(real)
    }

    private static func significantDigits(of plain: String) -> ArraySlice<UInt8> {
        var digits = plain.utf8.prefix { $0 | 0x20 != UInt8(ascii: "e") }.filter(\.isDigit).drop { $0 == 0x30 }
        while digits.last == 0x30 { digits.removeLast() }
        return digits
    }

    /// With or without braces and hyphens.
    private static func uuid(_ text: String) -> UUID? {
        if let uuid = UUID(uuidString: text) { return uuid }
        var digits = Array(text.filter { !"{}-".contains($0) })
        guard digits.count == 32 else { return nil }
        for position in [20, 16, 12, 8] { digits.insert("-", at: position) }
        return UUID(uuidString: String(digits))
    }

    private static func expectation(of type: AttributeType) -> String {
        switch type {
        case .boolean: "a Boolean, such as true, no or 1"
        case _ where type.isInteger: "a whole number"
        case _ where type.isNumeric: "a number"
        case .date: "a date, such as 2025-04-03 or 2025-04-03T14:30:00Z"
        case .binary: "Base64"
        case .transformable: "a keyed archive, or what the app's transformer writes, in Base64"
        case .string: "text"
        default: "a value of type \(type.name)"
        }
    }
}

extension Property {
    /// Whether it is transformed by one of Foundation's archivers. An app's own transformer may write anything.
    fileprivate var holdsArchives: Bool {
        let name = attribute?.transformerName ?? ""
        return type == .transformable
            && (name.isEmpty || name.hasPrefix("NSKeyedUnarchive") || name.hasPrefix("NSSecureUnarchive"))
    }
}
