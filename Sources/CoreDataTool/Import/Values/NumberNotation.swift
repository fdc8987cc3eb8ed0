import OpenCoreDataFoundation

/// How one file writes numbers: as the user says, or as its other numbers prove.
struct NumberNotation {
    var mark: NumberSpelling.Mark?
    /// In JSON and between commas, `1.234` is what it looks like to a programmer.
    var prefersPoint: Bool = true
    private var provenMarks: Set<NumberSpelling.Mark> = []

    init(mark: NumberSpelling.Mark? = nil) { self.mark = mark }

    mutating func learn(from text: String) {
        guard mark == nil, !text.utf8.allSatisfy(\.isDigit), let proven = NumberSpelling(text)?.provenMark else {
            return
        }
        provenMarks.insert(proven)
    }

    /// The number as `Double.init` takes it, or nil for text that is none.
    func plain(_ text: String, isWhole: Bool) throws(BadValue) -> String? {
        if !text.isEmpty, text.utf8.allSatisfy(\.isDigit) { return text }
        guard let number = NumberSpelling(text) else { return nil }
        if let mark {
            guard let reading = number.reading(with: mark) else {
                throw BadValue("\(text.quoted) is no number under --decimal \(mark).")
            }
            return reading
        }
        if let reading = number.onlyReading { return reading }
        if provenMarks.count == 1, let proven = provenMarks.first { return number.reading(with: proven) }
        // That leaves 1.234 for a fraction, and 1,234 for a whole number.
        if prefersPoint, provenMarks.isEmpty, text.contains(",") == isWhole { return number.reading(with: .point) }
        throw BadValue("\(text.quoted) could have thousands or a fraction. Pass --decimal point or --decimal comma.")
    }
}
