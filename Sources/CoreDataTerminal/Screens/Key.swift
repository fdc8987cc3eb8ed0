/// A key on the keyboard. A literal such as `"a"` stands for the key that types it.
public enum Key: Hashable, Sendable, ExpressibleByExtendedGraphemeClusterLiteral {
    case character(Character)
    /// A lowercase letter with Control held. C and Z send signals, and H, I, J and M are other keys.
    case control(Character)
    case enter, escape, tab, backspace, delete
    case up, down, left, right, pageUp, pageDown, home, end

    /// The key that types the character.
    public init(extendedGraphemeClusterLiteral character: Character) { self = .character(character) }

    var character: Character? { if case .character(let character) = self { character } else { nil } }

    /// What the list of commands calls the key.
    var name: String {
        switch self {
        case .character(" "): "Space"
        case .character(let character): String(character)
        case .control(let letter): "^" + letter.uppercased()
        case .enter: "Enter"
        case .escape: "Esc"
        case .tab: "Tab"
        case .backspace: "Backspace"
        case .delete: "Del"
        case .up: "↑"
        case .down: "↓"
        case .left: "←"
        case .right: "→"
        case .pageUp: "PgUp"
        case .pageDown: "PgDn"
        case .home: "Home"
        case .end: "End"
        }
    }
}
