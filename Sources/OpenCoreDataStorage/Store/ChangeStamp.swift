/// Identifies a state of one open store. Equal stamps mean equal rows. Different stamps do not prove a change.
package struct ChangeStamp: Equatable, Sendable {
    private let ownWrites: Int64
    private let dataVersion: Int64

    /// - Parameters:
    ///   - ownWrites: The number of writes that `dataVersion` does not show.
    ///   - dataVersion: The database's own mark for the others.
    package init(ownWrites: Int64 = 0, dataVersion: Int64 = 0) {
        self.ownWrites = ownWrites
        self.dataVersion = dataVersion
    }
}
