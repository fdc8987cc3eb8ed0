import Dispatch

extension NSManagedObject {
    /// Milliseconds on a clock that wraps after seven weeks, which lets the time fit in an object's padding.
    private static var now: UInt32 { UInt32(truncatingIfNeeded: DispatchTime.now().uptimeNanoseconds / 1_000_000) }

    /// Starts the clock on the values that a fault has been given ahead of its use.
    final func startAging() {
        state.startAging()
        loadTime = Self.now
    }

    /// Makes a fault load its values again if they are older than its context allows.
    final func dropStaleRow() {
        state.stopAging()
        guard let limit = graph?.hooks?.stalenessInterval, limit >= 0, Double(Self.now &- loadTime) >= limit * 1000
        else {
            return
        }
        turnIntoFault(keepingTransients: true)
    }
}
