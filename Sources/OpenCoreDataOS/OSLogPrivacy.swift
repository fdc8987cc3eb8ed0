/// Whether a value appears in a message.
public struct OSLogPrivacy: Sendable {
    /// What stands in the place of a hidden value.
    public enum Mask: Sendable {
        /// A hash, by which equal values can be recognised within one run of the program.
        case hash
        /// `<private>`.
        case none
    }

    /// Nil leaves it to the type of the value.
    private let isHidden: Bool?
    private let mask: Mask

    /// Numbers and Booleans are shown, and everything else is hidden.
    public static let auto: OSLogPrivacy = auto(mask: .none)
    /// The value is shown.
    public static let `public`: OSLogPrivacy = OSLogPrivacy(isHidden: false, mask: .none)
    /// The value is hidden.
    public static let `private`: OSLogPrivacy = .private(mask: .none)
    /// The value is hidden.
    public static let sensitive: OSLogPrivacy = .private(mask: .none)

    /// As `auto`, with a mask.
    public static func auto(mask: Mask) -> OSLogPrivacy { OSLogPrivacy(isHidden: nil, mask: mask) }

    /// As `private`, with a mask.
    public static func `private`(mask: Mask) -> OSLogPrivacy { OSLogPrivacy(isHidden: true, mask: mask) }

    /// As `sensitive`, with a mask.
    public static func sensitive(mask: Mask) -> OSLogPrivacy { .private(mask: mask) }

    func shown(_ text: @autoclosure () -> String, isScalar: Bool) -> String {
        guard isHidden ?? !isScalar else { return text() }
        return mask == .hash ? "<mask.hash: '\(String(UInt(bitPattern: text().hashValue), radix: 16))'>" : "<private>"
    }
}
