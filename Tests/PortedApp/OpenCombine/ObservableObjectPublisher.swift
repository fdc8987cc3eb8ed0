/// Stands in for OpenCombine's.
public final class ObservableObjectPublisher {
    private var receiver: (() -> Void)?

    public init() {}

    public func send() { receiver?() }

    public func sink(receiveValue: @escaping () -> Void) -> AnyCancellable {
        receiver = receiveValue
        return AnyCancellable { self.receiver = nil }
    }
}
