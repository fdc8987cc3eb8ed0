import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteConnection {
    /// What has to change before the store is written to, if anything. The caller holds a transaction.
    func upgrade(for contents: StoreContents, options: SQLiteOptions) throws -> FormatUpgrade? {
        try FormatUpgrade(
            for: contents.layout, metadata: contents.metadata,
            keepsHistory: options.tracksHistory || historyTables() != nil
        ) { _ in try catalog() }
    }

    /// Upgrades a store in one transaction. Another process may be doing the same, so it looks again under the lock.
    static func upgrade(_ files: StoreFiles, schema: Schema, options: SQLiteOptions) throws {
        let connection = try migrating(files, reportingAs: files.url, options: options)
        try connection.transaction(forWriting: true) {
            let contents = try StoreContents(of: connection, schema: schema, options: options)
            switch try connection.upgrade(for: contents, options: options) {
            case .tables(let difference):
                try connection.migrate(difference) { _ in }
            case .history(let layout):
                try connection.upgradeHistory(of: layout)
                try connection.write(contents.metadata.inCurrentFormat)
            case nil: break
            }
        }
    }
}
