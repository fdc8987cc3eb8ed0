import OpenCoreDataCommandLine

/// What one row shows. Text that does not fit is cut between characters, and control characters are spelt out.
public struct TableViewCell: Equatable, Sendable {
    /// A mark at the right edge.
    public enum Accessory: String, Sendable {
        case none = ""
        case checkmark = "✓"
        case disclosureIndicator = "›"
    }

    /// Shown on the left.
    public var text: String
    /// Shown on the right. When both do not fit, the text and the detail can each claim half of the row.
    public var detail: String
    /// The mark after the detail. Its room is kept even without one, so that rows line up.
    public var accessory: Accessory

    /// Makes a cell. The text may be anything, since it is escaped when it is drawn.
    public init(text: String, detail: String = "", accessory: Accessory = .none) {
        self.text = text
        self.detail = detail
        self.accessory = accessory
    }

    /// What is left between the selection's mark and the accessory, which take two columns each.
    static func textWidth(in width: Int) -> Int { max(0, width - 4) }

    func layout(width: Int, isSelected: Bool) -> Line {
        let room = Self.textWidth(in: width)
        // Reversed video alone would not show the selection to a screen reader.
        let mark = isSelected ? "> " : "  "
        guard room > 0 else { return [Span(text.fitted(to: width), isSelected ? .reversed : .plain)] }
        let detail = detail.fitted(to: max(room / 2, room - text.fitted(to: room).displayWidth - 2))
        let rest = room - detail.displayWidth
        let text = text.fitted(to: detail.isEmpty ? rest : rest - 2).padded(to: rest)
        let parts: [(String, Span.Style)] = [
            (mark + text, .plain), (detail, .dim), (accessory.rawValue.padded(to: 2, onLeft: true), .plain),
        ]
        return parts.map { Span($0, isSelected ? .reversed : $1) }
    }
}
