import Foundation

/// There is no other kind of document here. The name is for the types and the notification that UIKit declares in it.
public typealias UIDocument = UIManagedDocument

extension UIManagedDocument {
    /// What keeps a document from being edited or saved as usual.
    public struct State: OptionSet, Sendable {
        /// The bits, which are UIKit's.
        public let rawValue: UInt

        /// The state with these bits.
        public init(rawValue: UInt) { self.rawValue = rawValue }

        /// Open, with none of the other states.
        public static let normal: State = []
        /// Not opened yet, or closed since. Its context has no store.
        public static let closed: State = .init(rawValue: 1)
        /// Never set, since it is about iCloud's versions of a file.
        public static let inConflict: State = .init(rawValue: 2)
        /// The last save failed. Its changes are still pending.
        public static let savingError: State = .init(rawValue: 4)
        /// The document is being reverted, or saved to another place.
        public static let editingDisabled: State = .init(rawValue: 8)
        /// Never set, since it is about iCloud's transfers.
        public static let progressAvailable: State = .init(rawValue: 16)
    }

    /// Whether a save may replace a document at its URL.
    public enum SaveOperation: Int, Sendable {
        /// Fails if there is a document at the URL already.
        case forCreating
        case forOverwriting
    }

    /// What `updateChangeCount(_:)` is told. `cleared` forgets the changes that were reported.
    public enum ChangeKind: Int, Sendable {
        case done, undone, redone, cleared
    }

    /// Posted by a document, on the main queue and without `userInfo`.
    public nonisolated static let stateChangedNotification: Notification.Name = .init(
        "UIDocumentStateChangedNotification")
}
