/// Why `awake(fromSnapshotEvents:)` is called.
public struct NSSnapshotEventType: OptionSet, Sendable {
    public let rawValue: UInt

    public init(rawValue: UInt) { self.rawValue = rawValue }

    public static let undoInsertion: NSSnapshotEventType = .init(rawValue: 2)
    public static let undoDeletion: NSSnapshotEventType = .init(rawValue: 4)
    public static let undoUpdate: NSSnapshotEventType = .init(rawValue: 8)
    public static let rollback: NSSnapshotEventType = .init(rawValue: 16)
    public static let refresh: NSSnapshotEventType = .init(rawValue: 32)
    public static let mergePolicy: NSSnapshotEventType = .init(rawValue: 64)
}
