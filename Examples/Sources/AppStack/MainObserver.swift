import Foundation

/// Observes a notification that is posted on the main queue, until it is released.
public final class MainObserver {
    private let token: any NSObjectProtocol

    public init(_ name: Notification.Name, from sender: AnyObject, handler: @escaping @MainActor (Notification) -> Void)
    {
        token = NotificationCenter.default.addObserver(forName: name, object: sender, queue: nil) {
            // It never leaves the main queue.
            nonisolated(unsafe) let notification = $0
            MainActor.assumeIsolated { handler(notification) }
        }
    }

    deinit { NotificationCenter.default.removeObserver(token) }
}
