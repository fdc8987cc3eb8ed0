import Foundation
internal import OpenCoreDataCCurses
import OpenCoreDataCommandLine

/// Turns what ncurses reads into keys. A character's bytes may arrive in separate reads.
struct KeyDecoder {
    private static let escape: Int32 = 0x1B
    private static let namedKeys: [Int32: Key] = [
        KEY_UP: .up, KEY_DOWN: .down, KEY_LEFT: .left, KEY_RIGHT: .right, KEY_PPAGE: .pageUp, KEY_NPAGE: .pageDown,
        KEY_HOME: .home, KEY_END: .end, KEY_DC: .delete, KEY_BACKSPACE: .backspace, 0x08: .backspace, 0x7F: .backspace,
        KEY_ENTER: .enter, 0x0A: .enter, 0x0D: .enter, 0x09: .tab, escape: .escape,
    ]
    /// Terminals spell Home and End in more ways than their descriptions tell.
    private static let otherSpellings: [String: Key] = [
        "H": .home, "1~": .home, "7~": .home, "F": .end, "4~": .end, "8~": .end,
    ]

    private var state: mbstate_t = mbstate_t()

    mutating func keys(from codes: ArraySlice<Int32>) -> [Key] {
        var keys: [Key] = []
        var rest = codes
        while let code = rest.popFirst() {
            if code == Self.escape, rest.first == 0x5B || rest.first == 0x4F {
                // A sequence that ncurses does not know. Its letters must not run commands.
                let body = rest.dropFirst()
                let sequence = body.prefix(body.prefix { (0x20..<0x40).contains($0) }.count + 1)
                rest = body.dropFirst(sequence.count)
                let spelling = String(decoding: sequence.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
                if let key = Self.otherSpellings[spelling] { keys.append(key) }
            } else if let key = Self.namedKeys[code] ?? UInt8(exactly: code).flatMap({ key(endingWith: $0) }) {
                keys.append(key)
            }
        }
        return keys
    }

    private mutating func key(endingWith byte: UInt8) -> Key? {
        if (1...26).contains(byte) { return .control(Character(Unicode.Scalar(byte + 0x60))) }
        let wasInCharacter = mbsinit(&state) == 0
        var wide: wchar_t = 0
        switch mbrtowc(&wide, [CChar(truncatingIfNeeded: byte)], 1, &state) {
        case -2: return nil
        case -1:
            // What came before is dropped, but this byte may start something valid.
            state = mbstate_t()
            return wasInCharacter ? key(endingWith: byte) : nil
        default: return Unicode.Scalar(UInt32(wide)).flatMap { $0.steersTerminal ? nil : .character(Character($0)) }
        }
    }
}
