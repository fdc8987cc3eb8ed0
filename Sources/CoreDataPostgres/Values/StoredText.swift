import Foundation

/// The server's text cannot hold NUL, so the byte 0 is stored as 1 1, and the byte 1 as 1 2. That keeps the order.
enum StoredText {
    static func append(_ text: UnsafeRawBufferPointer, to stored: inout [UInt8]) {
        guard contains(0, text) || contains(1, text) else { return stored.append(contentsOf: text) }
        for byte in text { stored += byte > 1 ? [byte] : [1, byte + 1] }
    }

    /// Whether the stored bytes are the text itself.
    static func isPlain(_ stored: UnsafeRawBufferPointer) -> Bool { !contains(1, stored) }

    static func text(_ stored: UnsafeRawBufferPointer) -> String {
        guard !isPlain(stored) else { return String(decoding: stored, as: UTF8.self) }
        var (bytes, rest) = ([UInt8](), stored[...])
        while let byte = rest.popFirst() {
            let isPair = byte == 1 && (rest.first == 1 || rest.first == 2)
            bytes.append(isPair ? rest.removeFirst() - 1 : byte)
        }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// False for a part that could be found in the middle of a pair, and for the empty one, which matches nothing.
    static func isFoundExactly(_ part: String) -> Bool { part.utf8.first.map { $0 > 2 } ?? false }

    private static func contains(_ byte: Int32, _ bytes: UnsafeRawBufferPointer) -> Bool {
        bytes.baseAddress.flatMap { memchr($0, byte, bytes.count) } != nil
    }
}
