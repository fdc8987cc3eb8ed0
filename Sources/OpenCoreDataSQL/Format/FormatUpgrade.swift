import OpenCoreDataSchema
import OpenCoreDataStorage

/// What has to change in a store before it is written to. A store that is only read needs none of it.
package enum FormatUpgrade {
    /// A migration from the store's version to itself, which names the columns anew and records the model again.
    case tables(SchemaDifference)
    /// The tables are right, but the history may have bitmaps of format 1.
    case history(Layout)

    /// Nil if nothing has to change.
    ///
    /// - Parameters:
    ///   - opened: The layout that the store is being opened with.
    ///   - catalog: Gives what the database has for a schema.
    package init?(
        for opened: Layout, metadata: StoreMetadata, keepsHistory: Bool, catalog: (Schema) throws -> Catalog
    ) throws {
        var layout = opened
        // With a configuration, or with versions ignored, the model may know only a part of the store.
        if metadata.format == 1, layout.schema.entityHashes != metadata.entityHashes,
            let cache = try catalog(opened.schema).modelCache,
            let own = try? Schema(ModelDefinition(modelCache: cache)), own.entityHashes == metadata.entityHashes
        {
            layout = try Layout(reading: catalog(own), schema: own)
        }
        // A later migration starts from the store's model, and would drop elements that it knows by outdated paths.
        if layout.order.hasElementsLast || layout.order.hasRenamedElements,
            layout.schema.entityHashes == metadata.entityHashes
        {
            self = .tables(SchemaDifference(from: layout.schema, to: layout.schema))
        } else if metadata.format == 1, keepsHistory, !layout.entitiesWithOtherBitsInFormat1.isEmpty {
            self = .history(layout)
        } else {
            return nil
        }
    }
}

extension Layout {
    fileprivate var entitiesWithOtherBitsInFormat1: [(number: Int64, old: ChangeFormat, new: ChangeFormat)] {
        schema.entities.compactMap { entity in
            let (old, new) = (ChangeFormat(inFormat1Of: entity, in: self), ChangeFormat(of: entity, in: self))
            return old.bits == new.bits ? nil : (numbers[entity.index], old, new)
        }
    }
}

extension SQLConnection {
    /// Rewrites the bitmaps that format 1 recorded. The caller holds a transaction, and marks the store's format in it.
    package func upgradeHistory(of layout: Layout) throws {
        guard let tables = try historyTables(), try metadata().format == 1 else { return }
        let transactions: SQL = "SELECT t.Z_PK FROM \(HistoryTables.Table.transaction.sql) t WHERE \(tables.isOurs)"
        for (number, old, new) in layout.entitiesWithOtherBitsInFormat1 {
            try rewriteChangeBitmaps(where: "ZENTITY = \(literal: number) AND ZTRANSACTIONID IN (\(transactions))") {
                new.bitmap(of: old.properties(in: $0))
            }
        }
    }
}

extension HistoryTables {
    /// A test that the transaction `t` of a store of format 1 was not written by Apple's framework.
    ///
    /// A program on Linux has no bundle identifier, so its name was recorded in that place. On Apple's platforms the
    /// two are equal only for an extension, whose name is in reverse-DNS form, or for a tool without a bundle. Such a
    /// tool is known by having started the history.
    var isOurs: SQL {
        guard areApples else { return .truth(true) }
        let (bundle, process) = (label("ZBUNDLEID", of: "t"), label("ZPROCESSID", of: "t"))
        return """
            (\(bundle) = \(process) AND \(bundle) NOT LIKE '%.%.%' AND NOT EXISTS (SELECT 1 FROM \(Table.transaction.sql) f \
            WHERE f.Z_PK = 1 AND \(label("ZPROCESSID", of: "f")) = \(process)))
            """
    }
}
