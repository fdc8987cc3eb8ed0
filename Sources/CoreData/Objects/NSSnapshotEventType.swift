/// Why `awake(fromSnapshotEvents:)` is called.
public struct NSSnapshotEventType: OptionSet, Sendable {
    /// The bits, which are those of Apple's framework.
    public let rawValue: UInt

    /// The events with these bits.
    public init(rawValue: UInt) { self.rawValue = rawValue }

    /// An undo or a redo took back the object's insertion.
    public static let undoInsertion: NSSnapshotEventType = .init(rawValue: 2)
    /// An undo or a redo took back the object's deletion.
    public static let undoDeletion: NSSnapshotEventType = .init(rawValue: 4)
    /// An undo or a redo changed its properties.
    public static let undoUpdate: NSSnapshotEventType = .init(rawValue: 8)
    /// The context was rolled back.
    public static let rollback: NSSnapshotEventType = .init(rawValue: 16)
    /// Newer stored values were put under its unsaved changes.
    public static let refresh: NSSnapshotEventType = .init(rawValue: 32)
    /// A merge policy resolved a conflict over it.
    public static let mergePolicy: NSSnapshotEventType = .init(rawValue: 64)
}
