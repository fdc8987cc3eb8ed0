/// Something that registers its changes late and knows when its events end, as a managed object context does.
package protocol UndoSource: AnyObject {
    /// Registers the changes that were held back, so that they land in the group that is open.
    func registerPendingUndo()
    /// Sees to it that `UndoManager.endEvent()` is called when the current event is over.
    func scheduleEndOfUndoEvent()
}
