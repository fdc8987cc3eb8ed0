import Foundation

extension NotificationCenter {
    /// The notifications of one name, in the order of their posting. None is dropped while the loop is busy.
    public final class Notifications: AsyncSequence, Sendable {
        /// A notification as it was posted, on whatever thread that was.
        public typealias Element = Notification

        /// One loop's place among the notifications. Releasing it ends the observation.
        public struct Iterator: AsyncIteratorProtocol {
            fileprivate var stream: AsyncStream<Posted>.Iterator

            /// Waits for the next notification. Nil once the task is cancelled.
            public mutating func next() async -> Notification? { await stream.next()?.notification }

            /// Waits for the next notification on the caller's actor. Nil once the task is cancelled.
            public mutating func next(isolation actor: isolated (any Actor)?) async -> Notification? {
                await stream.next(isolation: actor)?.notification
            }
        }

        /// Unchecked because, as with any observer, it is for the receiver to touch only what is safe on its queue.
        fileprivate struct Posted: @unchecked Sendable {
            let notification: Notification
        }

        /// Unchecked because the token is only handed back to its center.
        private struct Token: @unchecked Sendable {
            let observer: any NSObjectProtocol
        }

        private let observe: @Sendable () -> AsyncStream<Posted>
        /// The first loop gets what was posted since the sequence was made, so a task that starts late misses nothing.
        private let first: Lock<AsyncStream<Posted>?>

        fileprivate init(center: NotificationCenter, name: Notification.Name, sender: (any AnyObject & Sendable)?) {
            let isFiltered = sender != nil
            observe = { [weak sender] in
                AsyncStream { continuation in
                    let sender = sender
                    guard sender != nil || !isFiltered else { return continuation.finish() }
                    let token = Token(
                        observer: center.addObserver(forName: name, object: sender, queue: nil) {
                            continuation.yield(Posted(notification: $0))
                        })
                    continuation.onTermination = { _ in center.removeObserver(token.observer) }
                }
            }
            first = Lock(observe())
        }

        /// Starts a loop. The first gets all that was posted since the sequence was made; a later one starts from now.
        public func makeAsyncIterator() -> Iterator {
            Iterator(stream: (first.withLock { $0.take() } ?? observe()).makeAsyncIterator())
        }
    }

    /// The notifications that are posted from now on, until the loop over them ends or its task is cancelled.
    public func notifications(named name: Notification.Name, object: (any AnyObject & Sendable)? = nil) -> Notifications
    {
        Notifications(center: self, name: name, sender: object)
    }
}
