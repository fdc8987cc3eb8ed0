/// Something that a key does. It is listed at the foot of the screen.
public struct KeyCommand {
    /// The key that runs it. Of several commands for one key, the first is taken.
    public let key: Key
    /// What the list of commands shows after the key's name.
    public let title: String
    let action: @MainActor () throws -> Void

    /// - Parameter action: An error that it throws is shown on the status line.
    public init(_ key: Key, _ title: String, action: @escaping @MainActor () throws -> Void) {
        self.key = key
        self.title = title
        self.action = action
    }
}
