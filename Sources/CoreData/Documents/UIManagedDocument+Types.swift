import Foundation

/// There is no other kind of document here. The name is for the types and the notification that UIKit declares in it.
public typealias UIDocument = UIManagedDocument

extension UIManagedDocument {
    public struct State: OptionSet, Sendable {
        public let rawValue: UInt

        public init(rawValue: UInt) { self.rawValue = rawValue }

        public static let normal: State = []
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

    public enum SaveOperation: Int, Sendable {
        /// Fails if there is a document at the URL already.
        case forCreating
        case forOverwriting
    }

    public enum ChangeKind: Int, Sendable {
        case done, undone, redone, cleared
    }

    /// Posted by a document, on the main queue and without `userInfo`.
    public nonisolated static let stateChangedNotification: Notification.Name = .init(
        "UIDocumentStateChangedNotification")
}
