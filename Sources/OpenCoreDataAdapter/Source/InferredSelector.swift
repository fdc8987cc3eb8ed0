/// The selector that Swift gives a method without an explicit one.
func inferredSelector(name: String, labels: [String], isThrowing: Bool = false) -> String {
    guard let first = labels.first else { return name + (isThrowing ? "AndReturnError:" : "") }
    let prepositions: Set = [
        "above", "after", "along", "alongside", "as", "at", "before", "below", "by", "following", "for", "from",
        "given", "in", "including", "inside", "into", "matching", "of", "on", "passing", "preceding", "since", "to",
        "until", "using", "via", "when", "with", "within",
    ]
    let lastWord = name.lastIndex(where: \.isUppercase).map { name[$0...].lowercased() } ?? name
    let isJoined = prepositions.contains(String(first.prefix { !$0.isUppercase })) || prepositions.contains(lastWord)
    let head = first == "_" ? name : name + (isJoined ? "" : "With") + first.capitalizingFirst
    return head + ":" + labels.dropFirst().map { $0 == "_" ? ":" : $0 + ":" }.joined() + (isThrowing ? "error:" : "")
}
