/// Stands in for the OpenCombine package, which the port's tests depend on.
public final class AnyCancellable {
    public let cancel: () -> Void

    public init(_ cancel: @escaping () -> Void) { self.cancel = cancel }
}
