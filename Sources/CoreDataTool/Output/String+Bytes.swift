// Going through `utf8` costs several times as much as these, which work on the string's own memory.

extension String {
    @inline(__always) func containsByte(where isWanted: (UInt8) -> Bool) -> Bool {
        var text = self
        return text.withUTF8 { $0.contains(where: isWanted) }
    }
}

extension [UInt8] {
    mutating func append(text: String) {
        var text = text
        text.withUTF8 { append(contentsOf: $0) }
    }
}
