/// How the objects were before a run of changes, in just the properties that changed.
///
/// It names objects by instance and not by key, so it stays right when a save gives them keys or removes their rows.
final class UndoRecord {
    /// In the order of their first change.
    private(set) var states: [FormerState] = []
    private var positions: PositionTable = PositionTable()
    private let keepsFiles: Bool

    /// - Parameter keepsFiles: Whether external values are read and held, so that the record outlasts a save.
    init(keepsFiles: Bool) { self.keepsFiles = keepsFiles }

    func existingState(of object: NSManagedObject) -> FormerState? {
        positions.position(of: ObjectIdentifier(object)).map { states[$0] }
    }

    subscript(object: NSManagedObject) -> FormerState {
        if let state = existingState(of: object) { return state }
        let state = FormerState(of: object, keepsFiles: keepsFiles)
        positions.set(states.count, for: ObjectIdentifier(object))
        states.append(state)
        return state
    }

    func objects(where isWanted: (FormerState) -> Bool) -> [NSManagedObject] {
        states.compactMap { isWanted($0) ? $0.object : nil }
    }
}
