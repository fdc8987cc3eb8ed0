import OpenCoreDataCRuntime

/// Refers to a model or a context without keeping it alive.
///
/// Swift's own weak reference would cost the object another allocation, and slow down every retain of it.
struct WeakReference {
    /// Never read. It keeps the memory at `address` from being freed, even after the object's deinitializer has run.
    private unowned var memory: AnyObject?
    private var address: UnsafeMutableRawPointer?

    var target: AnyObject? {
        get { address.flatMap { swift_tryRetain($0) }.map { Unmanaged.fromOpaque($0).takeRetainedValue() } }
        set { (memory, address) = (newValue, newValue.map { Unmanaged.passUnretained($0).toOpaque() }) }
    }
}

/// Calls the body without retaining the object, which would take longer than reading or setting a value. Whatever holds the
/// object must go on holding it until the body has returned.
@inlinable @inline(__always)
func borrowing<Object: AnyObject, Result>(_ object: consuming Object?, _ body: (Object) -> Result) -> Result? {
    let unretained = (consume object).map(Unmanaged.passUnretained)
    return unretained?._withUnsafeGuaranteedRef(body)
}
