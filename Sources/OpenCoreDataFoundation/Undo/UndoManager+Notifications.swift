import Foundation

/// In the notifications about closing a group: whether its step is discardable, as an `NSNumber`.
public let NSUndoManagerGroupIsDiscardableKey: String = "NSUndoManagerGroupIsDiscardableKey"

/// What an undo manager posts, with itself as the object.
extension Notification.Name {
    /// The last chance to register actions in the open group.
    public static let NSUndoManagerCheckpoint: Notification.Name = .init("NSUndoManagerCheckpointNotification")
    public static let NSUndoManagerDidOpenUndoGroup: Notification.Name = .init(
        "NSUndoManagerDidOpenUndoGroupNotification")
    public static let NSUndoManagerWillCloseUndoGroup: Notification.Name = .init(
        "NSUndoManagerWillCloseUndoGroupNotification")
    public static let NSUndoManagerDidCloseUndoGroup: Notification.Name = .init(
        "NSUndoManagerDidCloseUndoGroupNotification")
    public static let NSUndoManagerWillUndoChange: Notification.Name = .init("NSUndoManagerWillUndoChangeNotification")
    public static let NSUndoManagerDidUndoChange: Notification.Name = .init("NSUndoManagerDidUndoChangeNotification")
    public static let NSUndoManagerWillRedoChange: Notification.Name = .init("NSUndoManagerWillRedoChangeNotification")
    public static let NSUndoManagerDidRedoChange: Notification.Name = .init("NSUndoManagerDidRedoChangeNotification")
}
