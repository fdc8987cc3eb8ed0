import CoreData

/// Lists the callbacks that it gets, and lets a test act inside them.
class Probe: NSManagedObject {
    var reactions: [String: (Probe) throws -> Void] = [:]
    private var calls: [String] = []

    /// Owners that cascade to their items, all of them probes.
    static var model: ModelBuilder {
        ModelBuilder.owners(rule: .cascadeDeleteRule).entity("Owner", class: Probe.self).entity(
            "Item", class: Probe.self)
    }

    /// The callbacks since the last call.
    func takeCalls() -> [String] {
        defer { calls = [] }
        return calls
    }

    func note(_ call: String) throws {
        calls.append(call)
        try reactions[call]?(self)
    }

    override func awakeFromInsert() { try? note("awakeFromInsert") }
    override func awakeFromFetch() { try? note("awakeFromFetch") }
    override func awake(fromSnapshotEvents flags: NSSnapshotEventType) { try? note("awake \(flags.rawValue)") }
    override func prepareForDeletion() { try? note("prepareForDeletion") }
    override func willSave() { try? note("willSave") }
    override func didSave() { try? note("didSave") }
    override func willTurnIntoFault() { try? note("willTurnIntoFault") }
    override func didTurnIntoFault() { try? note("didTurnIntoFault") }
    override func validateForInsert() throws { try note("validateForInsert") }
    override func validateForUpdate() throws { try note("validateForUpdate") }
    override func validateForDelete() throws { try note("validateForDelete") }
}
