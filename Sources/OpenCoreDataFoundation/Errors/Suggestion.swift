/// Words that point from a misspelt name to a real one.
package enum Suggestion {
    /// A sentence to append to an error, such as ` Did you mean "name"?`. Empty when there are no candidates.
    package static func sentence(for name: String, among candidates: some Sequence<String>) -> String {
        // The cut keeps a hostile name from making the comparison slow.
        let wanted = Array(name.lowercased().unicodeScalars.prefix(128))
        let ranked = candidates.map { (distance(wanted, Array($0.lowercased().unicodeScalars)), $0) }
        guard let nearest = ranked.min(by: <) else { return "" }
        return " Did you mean \"\(nearest.1)\"?"
    }

    private static func distance(_ first: [Unicode.Scalar], _ second: [Unicode.Scalar]) -> Int {
        var costs = Array(0...second.count)
        for (row, scalar) in first.enumerated() {
            var diagonal = costs[0]
            costs[0] = row + 1
            for (column, other) in second.enumerated() {
                let cost = min(costs[column] + 1, costs[column + 1] + 1, diagonal + (scalar == other ? 0 : 1))
                diagonal = costs[column + 1]
                costs[column + 1] = cost
            }
        }
        return costs[second.count]
    }
}
