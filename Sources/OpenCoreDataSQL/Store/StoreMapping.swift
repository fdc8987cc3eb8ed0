import OpenCoreDataSchema
import OpenCoreDataStorage

/// All that statements are made from: where a schema's objects are in the tables, and how they are read and derived.
package final class StoreMapping: Sendable {
    package let layout: Layout
    /// For each entity.
    let plans: [RowPlan]
    let derivations: Derivations
    /// Nil unless the tables are those of a later version of the model.
    let later: LaterVersion?

    package init(_ layout: Layout, derivations: Derivations, dialect: any SQLDialect) {
        (self.layout, self.derivations, later) = (layout, derivations, nil)
        plans = RowPlan.all(for: layout, in: dialect)
    }

    /// Shows the tables of a later version as those of this schema. Nil unless that version has only added to it.
    package init?(_ schema: Schema, within host: StoreMapping, dialect: any SQLDialect) {
        guard let later = LaterVersion(of: schema, host: host) else { return nil }
        (layout, derivations, self.later) = (later.layout, Derivations(), later)
        plans = RowPlan.all(for: layout, in: dialect)
    }

    /// The version that the tables, and so the history, are of.
    package var stored: StoreMapping { later?.host ?? self }
}
