import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension LayoutChange {
    /// Changes the tables, the history and the derived values, inside a transaction that the caller holds.
    ///
    /// - Parameter progress: Is given the part that is done. It stops the work by throwing.
    /// - Throws: An error that names the entity and property, if the data do not allow the change.
    package func run(on connection: any SQLConnection, progress: (Double) throws -> Void) throws {
        let derivations = try Derivations(new.schema)
        let steps = try steps()
        try keepingDigits(on: connection) {
            for (count, step) in steps.enumerated() {
                try progress(Double(count) / Double(steps.count + 1))
                try run(step, on: connection)
            }
        }
        if let tables = try connection.historyTables() {
            try HistoryChanger(change: self, connection: connection).run(tables)
        }
        let reader = SQLReader(
            layout: new, plans: RowPlan.all(for: new, in: dialect), dialect: dialect, connection: connection)
        let rows = ChangeWriter(layout: new, dialect: dialect, connection: connection)
        var writer = DerivingWriter(reader: reader, rows: rows, derivations: derivations)
        do {
            try derivations.recompute(in: &writer)
        } catch SaveConflict.uniqueness(let entity, let properties) {
            let names = properties.map { "\(entity.name).\($0.name)" }.joined(separator: " and ")
            throw ErrorCode.migrationConstraintViolation.error(Self.duplicatesReason(names))
        }
    }

    static func duplicatesReason(_ names: String) -> String {
        "\(names) must be unique, and two stored objects agree in that. Remove one, or write a mapping model."
    }

    private func run(_ step: Step, on connection: any SQLConnection) throws {
        switch step {
        case .run(let statement):
            try connection.execute(statement)
        case .refuse(let query, let reason):
            guard try connection.integers(query).isEmpty else { throw ErrorCode.migration.error(reason) }
        case .makeUnique(let statement, let reason):
            do {
                try connection.execute(statement)
            } catch is UniquenessViolation {
                throw ErrorCode.migrationConstraintViolation.error(reason)
            }
        }
    }
}
