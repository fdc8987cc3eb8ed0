import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Turns what a batch insert is given into rows of one entity.
struct RecordMaker {
    private let runtime: EntityRuntime
    private var defaults: Row
    private let attributes: [Property]
    private let attributeSlots: [Int]
    private let ranges: CellChecks
    private let hasComposites: Bool
    private let hasUnfitDefault: Bool

    private var schema: Schema { runtime.schema }

    init(_ runtime: EntityRuntime) throws {
        self.runtime = runtime
        attributes = runtime.entity.cells.filter { $0.kind == .attribute && !$0.isDerived }
        attributeSlots = attributes.map(\.slot)
        ranges = CellChecks(attributes.filter { $0.type.isNumeric || $0.type == .date })
        hasComposites = attributes.contains { $0.container != nil }
        defaults = runtime.defaultRow
        hasUnfitDefault = !ranges.accept(defaults, allowingNil: true)
        for attribute in runtime.transformablesWithDefaults {
            let value = schema.defaultValue(of: attribute).publicValue
            defaults[attribute.slot] = try schema.cell(given: value, for: attribute)
        }
    }

    func record(from values: some Sequence<(key: String, value: Any)>) throws -> BatchInsertion.Record {
        var record = BatchInsertion.Record(row: defaults, slots: [])
        record.row.key = .temporary(entity: runtime.entity.index)
        for (name, value) in values {
            let attribute = try schema.writableAttribute(named: name, of: runtime.entity)
            for (leaf, value) in try schema.parts(of: value, for: attribute) where leaf.hasCell {
                record.row[leaf.slot] = try schema.cell(given: value, for: leaf)
                record.slots.append(leaf.slot)
            }
        }
        if hasComposites, Set(record.slots).count < record.slots.count { throw schema.overlap(in: runtime.entity) }
        if hasUnfitDefault { try checkRanges(in: record.row) }
        return record
    }

    /// Nil when the handler has no more.
    func nextRecord(filledBy handler: (NSMutableDictionary) -> Bool) throws -> BatchInsertion.Record? {
        let values = NSMutableDictionary()
        return handler(values) ? nil : try record(from: values.map { (key: "\($0.key)", value: $0.value) })
    }

    /// Nil when the handler has no more.
    func record(setBy handler: (NSManagedObject) -> Bool) throws -> BatchInsertion.Record? {
        let object = runtime.makeObject()
        object.applyTransformableDefaults()
        if handler(object) { return nil }
        for relationship in runtime.entity.relationships
        where relationship.isStored && !object.destinations(of: relationship).isEmpty {
            throw schema.unwritable(relationship)
        }
        try object.encodeTransformables()
        try checkRanges(in: object.row)
        // While the object alone has the row, this does not copy it.
        object.row.key = object.key
        return BatchInsertion.Record(row: object.row, slots: attributeSlots)
    }

    private func checkRanges(in row: Row) throws {
        guard !ranges.accept(row, allowingNil: true) else { return }
        for attribute in attributes { try schema.checkRange(of: row[attribute.slot], for: attribute) }
    }
}
