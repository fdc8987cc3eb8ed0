/// Something that a key does. It is listed at the foot of the screen.
public struct KeyCommand {
    public let key: Key
    public let title: String
    let action: @MainActor () throws -> Void

    /// - Parameter action: An error that it throws is shown on the status line.
    public init(_ key: Key, _ title: String, action: @escaping @MainActor () throws -> Void) {
        self.key = key
        self.title = title
        self.action = action
    }
}
