import OpenCoreDataSchema
import OpenCoreDataStorage

/// The writes of one transaction of an `SQLStore`.
protocol SQLTransaction: StoreTransaction {
    /// The transaction has to be alone with the store.
    func execute(_ batch: Batch) throws -> BatchOutcome
}

/// Writes to tables that are of its own schema.
struct OpenTransaction: SQLTransaction {
    let writer: DerivingWriter
    let history: HistoryRecorder
    /// Whether no other writer runs meanwhile.
    let isExclusive: Bool

    var reader: any StoreReader { writer.reader }

    func reserveKeys(count: Int, for entity: Entity) throws -> Range<Int64> {
        try writer.rows.reserveKeys(count: count, for: entity)
    }

    func apply(_ changes: ChangeSet) throws -> KeyAssignment {
        if !isExclusive { try SaveLocks(reader: writer.reader, derivations: writer.derivations).take(for: changes) }
        if let metadata = changes.metadata { try writer.reader.connection.setMetadata(metadata) }
        return try history.recording(changes) { try writer.apply(changes) }
    }

    func overwrite(_ attribute: Property, in rows: [Row]) throws { try writer.overwrite(attribute, in: rows) }

    func execute(_ batch: Batch) throws -> BatchOutcome {
        try BatchWriter(writer: writer, history: history).write(batch)
    }
}
