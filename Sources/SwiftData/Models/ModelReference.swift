import OpenCoreDataCRuntime

/// Refers to a model without keeping it alive.
///
/// A weak reference would cost the model another allocation, and slow down every retain of it.
struct ModelReference {
    /// Never read. It keeps the memory at `address` from being freed, even after the model's deinitializer has run.
    private unowned var memory: AnyObject?
    private var address: UnsafeMutableRawPointer?

    var model: AnyObject? {
        get { address.flatMap { swift_tryRetain($0) }.map { Unmanaged.fromOpaque($0).takeRetainedValue() } }
        set { (memory, address) = (newValue, newValue.map { Unmanaged.passUnretained($0).toOpaque() }) }
    }
}
