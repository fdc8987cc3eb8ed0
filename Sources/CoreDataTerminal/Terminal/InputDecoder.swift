/// Something that the user did at the terminal.
enum Input: Equatable {
    case key(Key)
    /// One line of text, without control characters.
    case paste(String)
    /// A key such as Control-C, as the signal that it stands for.
    case signal(Int32)
}

/// Tells pasted text from typed keys, so that a paste never runs commands.
///
/// Most terminals put a paste between two markers when asked to. From the others it arrives as plain keys, and differs
/// from typing only in how much of it comes at once.
struct InputDecoder {
    /// The code that ncurses is told to give for the marker before a paste. Its own codes end at 511.
    static let pasteStart: Int32 = 0x4000
    /// Matched here and not by ncurses, which gives up on a sequence that a slow link has split.
    private static let pasteEnd: [Int32] = "\u{1B}[201~".utf8.map(Int32.init)

    private let signalKeys: [Int32: Int32]
    private var bracketsPastes: Bool
    private var keyDecoder: KeyDecoder = KeyDecoder()
    /// The codes of a paste that has not ended.
    private var pasted: [Int32]?
    private var awaitsMarker: Bool = false

    /// - Parameters:
    ///   - bracketsPastes: Whether the terminal is known to mark its pastes.
    ///   - signalKeys: The signal for each byte that sends one.
    init(bracketsPastes: Bool, signalKeys: [Int32: Int32]) {
        self.bracketsPastes = bracketsPastes
        self.signalKeys = signalKeys
    }

    /// While a paste is arriving, the seconds of silence after which to call `endPaste()`. Its marker may be lost.
    var pasteTimeout: Double? { pasted == nil ? nil : awaitsMarker ? 2 : 0.1 }

    /// - Parameter codes: All the bytes and key codes that were waiting.
    mutating func inputs(from codes: [Int32]) -> [Input] {
        var inputs: [Input] = []
        var rest = codes[...]
        while let code = rest.first {
            if pasted != nil {
                pasted?.append(rest.removeFirst())
                guard code == Self.pasteEnd.last, pasted?.suffix(Self.pasteEnd.count) == Self.pasteEnd[...] else {
                    continue
                }
                pasted?.removeLast(Self.pasteEnd.count)
                inputs += endPaste()
            } else if code == Self.pasteStart {
                rest.removeFirst()
                (pasted, awaitsMarker, bracketsPastes) = ([], true, true)
            } else {
                let burst = rest.prefix { $0 != Self.pasteStart }
                rest = rest.dropFirst(burst.count)
                inputs += typedInputs(from: burst)
            }
        }
        return inputs
    }

    /// The paste so far, if there is one. Line breaks and tabs become single spaces, and other controls are dropped.
    mutating func endPaste() -> [Input] {
        guard let codes = pasted else { return [] }
        (pasted, awaitsMarker) = (nil, false)
        let lines = keyDecoder.keys(from: codes[...]).split { $0 == .enter || $0 == .tab }
        return [.paste(lines.map { String($0.compactMap(\.character)) }.filter { !$0.isEmpty }.joined(separator: " "))]
    }

    /// Starts a paste instead, if there is more text than anybody types at once.
    private mutating func typedInputs(from burst: ArraySlice<Int32>) -> [Input] {
        var trial = keyDecoder
        // Keys pile up while the app is busy, so a terminal that marks its pastes gets the benefit of the doubt.
        let limit = bracketsPastes ? 200 : 2
        guard trial.keys(from: burst).count(where: { $0.character != nil || $0 == .enter }) <= limit else {
            pasted = Array(burst)
            return []
        }
        var inputs: [Input] = []
        var rest = burst
        while !rest.isEmpty {
            let keys = rest.prefix { signalKeys[$0] == nil }
            inputs += keyDecoder.keys(from: keys).map(Input.key)
            rest = rest.dropFirst(keys.count)
            if let signal = rest.popFirst().flatMap({ signalKeys[$0] }) { inputs.append(.signal(signal)) }
        }
        return inputs
    }
}
