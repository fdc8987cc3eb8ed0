import OpenCoreDataSchema

/// What breaks a model's rules without being damage. Apple's own apps store such objects by the thousand, so this
/// keeps the first for each property, and counts the others.
struct Oddities {
    private var found: [Property?: (position: Int, sentence: String, count: Int)] = [:]

    var count: Int { found.values.reduce(0) { $0 + $1.count } }

    var lines: [String] {
        found.values.sorted { $0.position < $1.position }.map {
            "Note: \($0.sentence)\($0.count > 1 ? " (and \($0.count - 1) more like it)" : "")."
        }
    }

    /// - Parameter sentence: Without its full stop.
    mutating func add(_ sentence: String, about property: Property?) {
        let position = found.count
        found[property, default: (position, sentence, 0)].count += 1
    }
}
