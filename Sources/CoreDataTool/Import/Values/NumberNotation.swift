import OpenCoreDataFoundation

/// How one file writes numbers: as the user says, or as its other numbers prove.
struct NumberNotation {
    var mark: NumberSpelling.Mark?
    /// In JSON and between commas, `1.234` is what it looks like to a programmer.
    var prefersPoint: Bool = true
    private var provenMarks: [NumberSpelling.Mark] = []

    init(mark: NumberSpelling.Mark? = nil) { self.mark = mark }

    mutating func learn(from text: String) {
        guard mark == nil, !isPlain(text), let proven = NumberSpelling(text)?.provenMark, !provenMarks.contains(proven)
        else { return }
        provenMarks.append(proven)
    }

    /// Whether it is a number as a program writes it, and can mean nothing else here. Most are, and need no study.
    func isPlain(_ text: String) -> Bool {
        var (text, mayHavePoint) = (
            text, mark.map { $0 == .point } ?? (provenMarks.count == 1 && provenMarks[0] == .point)
        )
        return text.withUTF8 { bytes in
            let digits = bytes.dropFirst(bytes.first == UInt8(ascii: "-") ? 1 : 0)
            return digits.last?.isDigit == true
                && digits.allSatisfy { $0.isDigit || $0 == UInt8(ascii: ".") && exchange(&mayHavePoint, with: false) }
        }
    }

    /// The number as `Double.init` takes it, or nil for text that is none.
    func plain(_ text: String, isWhole: Bool) throws(BadValue) -> String? {
        if isPlain(text) { return text }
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
