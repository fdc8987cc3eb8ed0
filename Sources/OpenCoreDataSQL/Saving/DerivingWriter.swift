import OpenCoreDataSchema
import OpenCoreDataStorage

/// Writes change sets, with their effects on derived attributes, inside a transaction that its caller holds.
struct DerivingWriter: DerivationTarget {
    let reader: SQLReader
    let rows: ChangeWriter
    let derivations: Derivations

    func apply(_ changes: ChangeSet) throws -> KeyAssignment {
        var target = self
        return try derivations.write(changes, to: &target)
    }

    func write(_ changes: ChangeSet) throws -> KeyAssignment { try rows.write(changes) }

    func overwrite(_ attribute: Property, in outdated: [Row]) throws { try rows.overwrite(attribute, in: outdated) }
}
