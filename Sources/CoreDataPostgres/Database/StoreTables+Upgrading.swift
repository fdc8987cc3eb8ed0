import OpenCoreDataSQL
import OpenCoreDataSchema

extension StoreTables {
    /// What has to change before the store is written to, if anything.
    func upgrade(for schema: Schema, options: ServerOptions) throws -> FormatUpgrade? {
        try FormatUpgrade(
            for: Layout(
                reading: connection.catalog(expecting: schema), schema: schema, entityNames: options.entityNames),
            metadata: connection.metadata(), keepsHistory: options.tracksHistory || connection.historyTables() != nil,
            catalog: connection.catalog)
    }

    func run(_ upgrade: FormatUpgrade) throws {
        switch upgrade {
        case .tables(let difference):
            try migrate(through: [.infer(difference)], lineage: ModelLineage()) { _ in }
        case .history(let layout):
            try connection.upgradeHistory(of: layout)
            // This also stops the programs that have the store open, and would go on recording in format 1.
            try record(layout.schema, in: connection.metadata())
        }
    }
}
