/// One of the lists of a `MissingAPI`, ready for matching.
struct NameList {
    private var names: Set<Substring> = []
    private var prefixes: [Substring] = []
    private var calls: [Substring] = []
    private var exceptions: Set<Substring> = []

    init(_ words: String) {
        for word in words.split(separator: " ") {
            if word.hasSuffix("*") {
                prefixes.append(word.dropLast())
            } else if word.hasPrefix("-") {
                exceptions.insert(word.dropFirst())
            } else if word.contains("(") {
                calls.append(word)
            } else {
                names.insert(word)
            }
        }
    }

    /// - Parameter signature: The name with its labels, if it is called.
    func matches(_ name: String, signature: String = "") -> Bool {
        guard !exceptions.contains(name[...]) else { return false }
        return names.contains(name[...]) || prefixes.contains { Self.name(name, continues: $0) }
            || calls.contains { signature.hasPrefix($0) }
    }

    /// After a framework's initials a word must start, so that `UI*` takes `UIColor` but not `UInt` or `UID`.
    private static func name(_ name: String, continues prefix: Substring) -> Bool {
        guard name.hasPrefix(prefix) else { return false }
        guard prefix.count == 2 else { return true }
        return name.dropFirst(2).first?.isUppercase == true && name.contains(where: \.isLowercase)
    }
}
