import OpenCoreDataSQL

/// The names that tables, columns and indexes have on the server.
enum Identifier {
    /// The server cuts longer names off, which could make two alike.
    static let byteLimit: Int = 63

    /// In lower case, as the server folds a name without quotes. A long one ends in a hash of the whole.
    static func stored(_ name: String) -> String {
        let bytes = name.utf8.map { (65...90).contains($0) ? $0 + 32 : $0 }
        guard bytes.count > byteLimit else { return String(decoding: bytes, as: UTF8.self) }
        let digits = String(hash(bytes), radix: 16)
        var end = byteLimit - 17
        while UTF8.isContinuation(bytes[end]) { end -= 1 }
        return "\(String(decoding: bytes[..<end], as: UTF8.self))_\(digits)"
    }

    static func quoted(_ name: String) -> String { SQL(name: stored(name)).text }

    /// FNV-1a. Stored names depend on it.
    static func hash(_ bytes: some Sequence<UInt8>) -> UInt64 {
        bytes.reduce(0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
    }
}
