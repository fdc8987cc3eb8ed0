import Foundation
import FoundationXML

/// An XML element with the line that it is on, which `XMLDocument` does not keep.
struct XMLTree {
    let tag: String
    let attributes: [String: String]
    let line: Int
    var children: [XMLTree] = []
    var text: String = ""

    /// The attribute's value, unless it is absent or empty.
    subscript(name: String) -> String? { attributes[name].flatMap { $0.isEmpty ? nil : $0 } }

    /// The elements at the end of a path of tags.
    func all(_ path: String...) -> [XMLTree] {
        path.reduce([self]) { parents, tag in parents.flatMap { $0.children.filter { $0.tag == tag } } }
    }
}

extension XMLTree {
    /// Parses a document. One that declares entities is refused, so nothing outside it is ever read.
    init(_ data: Data) throws {
        let data = try Self.prepared(data)
        // The parser does not report declarations, and would drop what refers to them.
        if let declaration = data.range(of: Data("<!ENTITY".utf8)) {
            let line = 1 + data[..<declaration.lowerBound].count { $0 == UInt8(ascii: "\n") }
            throw FormatError("XML entity declarations are not allowed", line: line)
        }
        let builder = TreeBuilder()
        let parser = XMLParser(data: data)
        parser.shouldResolveExternalEntities = false
        parser.delegate = builder
        let succeeded = parser.parse()
        if let failure = builder.failure { throw failure }
        if let open = builder.open.last { throw FormatError("<\(open.tag)> is never closed", line: open.line) }
        guard succeeded, let root = builder.root else { throw FormatError("it is not XML", line: 1) }
        self = root
    }

    private static func prepared(_ data: Data) throws -> Data {
        let encoding: String.Encoding
        switch Array(data.prefix(2)) {
        case []: throw FormatError("it is empty")
        case [0xFF, 0xFE], [0x3C, 0]: encoding = .utf16LittleEndian
        case [0xFE, 0xFF], [0, 0x3C]: encoding = .utf16BigEndian
        default: return data
        }
        guard var text = String(data: data, encoding: encoding) else { throw FormatError("it is not valid UTF-16") }
        if text.unicodeScalars.first == "\u{FEFF}" { text.unicodeScalars.removeFirst() }
        // An editor that saves as UTF-16 may leave a declaration that says otherwise, so the declaration goes.
        if text.hasPrefix("<?xml"), let end = text.range(of: "?>") {
            text = text[..<end.upperBound].filter(\.isNewline) + text[end.upperBound...]
        }
        return Data(text.utf8)
    }
}

private final class TreeBuilder: NSObject, XMLParserDelegate {
    private static let depthLimit: Int = 64

    var open: [XMLTree] = []
    var root: XMLTree?
    var failure: FormatError?

    func parser(
        _ parser: XMLParser, didStartElement tag: String, namespaceURI: String?, qualifiedName: String?,
        attributes: [String: String]
    ) {
        guard open.count < Self.depthLimit else {
            failure = failure ?? FormatError("elements are nested too deeply", line: parser.lineNumber)
            return parser.abortParsing()
        }
        open.append(XMLTree(tag: tag, attributes: attributes, line: parser.lineNumber))
    }

    func parser(_ parser: XMLParser, didEndElement tag: String, namespaceURI: String?, qualifiedName: String?) {
        guard let element = open.popLast() else { return }
        if open.isEmpty { root = element } else { open[open.count - 1].children.append(element) }
    }

    func parser(_ parser: XMLParser, foundCharacters text: String) {
        if !open.isEmpty { open[open.count - 1].text += text }
    }

    func parser(_ parser: XMLParser, parseErrorOccurred error: any Error) {
        let detail = (error as NSError).userInfo[NSLocalizedDescriptionKey] as? String
        let summary = detail?.split(whereSeparator: \.isNewline).first.map { " (\($0))" } ?? ""
        failure = failure ?? FormatError("the XML is not well formed\(summary)", line: parser.lineNumber)
    }
}
