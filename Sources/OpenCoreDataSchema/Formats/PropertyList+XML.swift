import Foundation
import OpenCoreDataFoundation

extension PropertyList {
    /// Reads the binary or the XML form.
    init(reading data: Data) throws {
        if data.starts(with: Self.binaryMagic) {
            self = try BinaryPropertyListReader.read(data)
        } else {
            try self.init(XMLTree(data))
        }
    }

    init(_ element: XMLTree) throws {
        guard let value = try Self.value(of: element) else {
            throw FormatError("<\(element.tag)> does not hold a property list value", line: element.line)
        }
        self = value
    }

    private static func value(of element: XMLTree) throws -> PropertyList? {
        let trimmed = element.text.trimmingCharacters(in: .whitespacesAndNewlines)
        switch element.tag {
        case "plist": return try element.children.first.map(PropertyList.init)
        case "true", "false": return .boolean(element.tag == "true")
        case "integer": return Int64(trimmed).map(integer)
        case "real": return Double(trimmed).map(real)
        case "date": return (try? Date(trimmed, strategy: .iso8601)).map(date)
        case "string": return .string(element.text)
        case "data": return Data(base64Encoded: trimmed.filter { !$0.isWhitespace }).map(data)
        case "array": return .array(try element.children.map(PropertyList.init))
        case "dict":
            var entries: [String: PropertyList] = [:]
            var children = element.children[...]
            while let key = children.popFirst() {
                guard key.tag == "key", let value = children.popFirst() else { return nil }
                entries[key.text] = try PropertyList(value)
            }
            if entries.count == 1, case .integer(let uid) = entries["CF$UID"] { return .uid(Int(clamping: uid)) }
            return .dictionary(entries)
        default: return nil
        }
    }
}
