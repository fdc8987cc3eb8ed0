import Foundation

extension SeededGenerator {
    /// The data with one to three faults: a changed byte, a cut, or a run that is lost, blanked, repeated or misplaced.
    package mutating func damage(_ data: Data) -> Data {
        var bytes = [UInt8](data)
        for _ in 0...below(3) where !bytes.isEmpty {
            let start = below(bytes.count)
            let run = start..<min(start + 1 + below(32), bytes.count)
            switch below(10) {
            case 0: bytes.removeSubrange(start...)
            case 1: bytes.removeSubrange(run)
            case 2: bytes.replaceSubrange(run, with: repeatElement(pick([0, 0xFF]), count: run.count))
            case 3: bytes.insert(contentsOf: bytes[run], at: below(bytes.count))
            case 4...6: bytes[start] = pick(bytes)
            default: bytes[start] ^= 1 << below(8)
            }
        }
        return Data(bytes)
    }
}
