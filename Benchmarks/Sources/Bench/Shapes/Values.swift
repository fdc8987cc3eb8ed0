/// What the managed class and the baseline's class of a table share, so that both run the same code on them.
protocol Values: AnyObject {
    /// It has an index.
    var code: Int64 { get set }
    var first: Int64 { get set }
    var note: String { get set }
    var restOfChecksum: Int64 { get }

    func fillRest(_ number: Int)
}

extension Values {
    /// Reads every property.
    var checksum: Int64 { code &+ first &+ Int64(note.utf8.count) &+ restOfChecksum }

    /// Sets every property.
    func fill(_ number: Int, code: Int64? = nil) {
        (self.code, first, note) = (code ?? Int64(number), Int64(number * 7), Sample.text(number + 3))
        fillRest(number)
    }

    func change() {
        first += 1
        note = Sample.text(Int(code) + 9)
    }
}

enum Sample {
    /// Made beforehand, so that neither side is timed formatting them.
    private static let texts: [String] = (0..<4096).map { "text number \(10_000_000 + $0)" }

    /// 20 bytes.
    static func text(_ number: Int) -> String { texts[number & 4095] }
}
