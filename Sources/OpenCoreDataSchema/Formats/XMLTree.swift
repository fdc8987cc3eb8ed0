import Foundation
import FoundationXML
import OpenCoreDataFoundation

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
    /// Parses a document in UTF-8, which is what Xcode writes. Nothing outside it is ever read.
    init(_ data: Data) throws {
        let builder = TreeBuilder()
        // From a stream, the parser takes a piece at a time. It refuses more than 10 MB in one piece.
        let parser = XMLParser(stream: InputStream(data: try Self.plainMarkup(of: data)))
        parser.shouldResolveExternalEntities = false
        parser.delegate = builder
        let succeeded = parser.parse()
        if let failure = builder.failure { throw failure }
        if let open = builder.open.last { throw FormatError("<\(open.tag)> is never closed", line: open.line) }
        guard succeeded, let root = builder.root else { throw FormatError("it is not XML", line: 1) }
        self = root
    }

    /// The document without the markup that Foundation's parser mishandles, on the same lines.
    ///
    /// It traps on an empty processing instruction, refuses a very long comment, drops references to declared entities,
    /// and would believe the encoding in the XML declaration, which editors do not update.
    private static func plainMarkup(of data: Data) throws -> Data {
        guard !data.isEmpty else { throw FormatError("it is empty") }
        var rest = Array(data)[...]
        // The parser traps on invalid UTF-8. It takes zero bytes for a sign of UTF-32, and crashes on what follows.
        if let offset = [data.invalidUTF8Offset, rest.firstIndex(of: 0)].compactMap(\.self).min() {
            throw FormatError("it is not text in UTF-8", line: 1 + rest[..<offset].count { $0 == newline })
        }
        if rest.starts(with: "\u{FEFF}".utf8) { rest.removeFirst(3) }
        try ModelLimits.checkTags(in: data)
        var output = Data()
        while let start = rest.firstIndex(of: UInt8(ascii: "<")) {
            output += rest[..<start]
            rest = rest[start...]
            guard let (opening, closing) = sections.first(where: { rest.starts(with: $0.0.utf8) }) else {
                if rest.starts(with: "<!".utf8), !rest.starts(with: "<!DOCTYPE".utf8) {
                    throw FormatError("DTD declarations are not allowed", line: 1 + output.count { $0 == newline })
                }
                output.append(rest.removeFirst())
                try checkSize(ofTagAt: rest)
                continue
            }
            guard let end = rest.dropFirst(opening.utf8.count).firstRange(of: closing.utf8)?.upperBound else {
                throw FormatError("\(opening) is never closed", line: 1 + output.count { $0 == newline })
            }
            output +=
                opening == "<![CDATA["
                ? Array(rest[..<end]) : Array("<!--".utf8) + rest[..<end].filter { $0 == newline } + "-->".utf8
            rest = rest[end...]
        }
        return output + rest
    }

    /// The parser compares each attribute of a tag with all the others, and calls a tag of 10 MB malformed.
    private static func checkSize(ofTagAt rest: ArraySlice<UInt8>) throws {
        // No tag holds a "<", and most are too short to have that many.
        let tag = rest[..<(rest.firstIndex(of: UInt8(ascii: "<")) ?? rest.endIndex)]
        guard tag.count > ModelLimits.xmlAttributesOfTag else { return }
        var count = 0
        var quote: UInt8?
        for (length, byte) in zip(1..., tag) {
            try ModelLimits.require(length, atMost: ModelLimits.xmlBytesOfTag, "bytes in one tag")
            if quote != nil {
                if byte == quote { quote = nil }
            } else if byte == UInt8(ascii: ">") {
                return
            } else if byte == UInt8(ascii: "\"") || byte == UInt8(ascii: "'") {
                (quote, count) = (byte, count + 1)
                try ModelLimits.require(count, atMost: ModelLimits.xmlAttributesOfTag, "attributes in one tag")
            }
        }
    }

    private static let sections: [(String, String)] = [("<?", "?>"), ("<!--", "-->"), ("<![CDATA[", "]]>")]
    private static let newline: UInt8 = UInt8(ascii: "\n")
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
        guard open.count < Self.depthLimit else { return stop(parser, "elements are nested too deeply") }
        open.append(XMLTree(tag: tag, attributes: attributes, line: parser.lineNumber))
    }

    func parser(_ parser: XMLParser, didEndElement tag: String, namespaceURI: String?, qualifiedName: String?) {
        guard let element = open.popLast() else { return }
        if open.isEmpty { root = element } else { open[open.count - 1].children.append(element) }
    }

    func parser(_ parser: XMLParser, foundCharacters text: String) {
        if !open.isEmpty { open[open.count - 1].text += text }
    }

    func parser(_ parser: XMLParser, foundCDATA block: Data) {
        self.parser(parser, foundCharacters: String(decoding: block, as: UTF8.self))
    }

    func parser(_ parser: XMLParser, parseErrorOccurred error: any Error) {
        let detail = (error as NSError).userInfo[NSLocalizedDescriptionKey] as? String
        let summary = detail?.split(whereSeparator: \.isNewline).first.map { " (\($0))" } ?? ""
        stop(parser, "the XML is not well formed\(summary)")
    }

    /// Left alone, the parser carries on after an error with whatever it can recover.
    private func stop(_ parser: XMLParser, _ cause: String) {
        guard failure == nil else { return }
        failure = FormatError(cause, line: parser.lineNumber)
        parser.abortParsing()
    }
}
