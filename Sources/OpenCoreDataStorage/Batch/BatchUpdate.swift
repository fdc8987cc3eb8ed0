import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Sets attributes of the rows that a query finds. Every expression reads the values from before the update.
package struct BatchUpdate: Sendable {
    package let query: Query
    /// Values that are known to fit their attributes.
    package var constants: [(attribute: Property, value: Value)] = []
    package private(set) var expressions: [(attribute: Property, operand: Operand)] = []
    /// False when the number of rows is all that the caller will look at.
    package var needsKeys: Bool = true

    package init(query: Query) { self.query = query }

    /// - Throws: An error if the operand's values are not of a kind that the attribute holds.
    package mutating func set(_ attribute: Property, to operand: Operand, in schema: Schema) throws {
        try Binding.requireComparable(operand)
        guard attribute.hasCell, attribute.type != .transformable, Binding.areComparable(attribute.type, operand.type)
        else {
            throw schema.mismatch(attribute, given: "an expression of type \(operand.type.name)")
        }
        expressions.append((attribute, operand))
    }

    func plan(reading reader: some StoreReader) throws -> BatchPlan {
        var rows = try reader.rows(matching: query)
        let results = try results(for: rows, reading: reader)
        for index in rows.indices {
            for (attribute, value) in constants { rows[index][attribute.slot] = value }
            for (column, (attribute, _)) in expressions.enumerated() {
                let value = try cell(results[index][column], for: attribute, in: reader.schema)
                // Arithmetic gives nil in place of NaN, as when it divides by zero.
                if value.isNull, attribute.needsNumber, rows[index].kind(at: attribute.slot) != .null {
                    throw reader.schema.missingNumber(attribute)
                }
                rows[index][attribute.slot] = value
            }
        }
        let slots = (constants.map(\.attribute.slot) + expressions.map(\.attribute.slot)).sorted()
        var plan = BatchPlan(keys: rows.map(\.key))
        plan.changes.updates = rows.map { ChangeSet.Update(row: $0, slots: slots) }
        return plan
    }

    /// The values of the expressions for each of the query's rows.
    private func results(for rows: [Row], reading reader: some StoreReader) throws -> [[Value]] {
        guard !expressions.isEmpty else { return [] }
        let results = try reader.values(matching: query, projection: Projection(columns: expressions.map(\.operand)))
        // Both reads find the same rows in the same order, unless one of them goes through a damaged index.
        guard results.count == rows.count else {
            throw ErrorCode.fileReadCorrupt.error(
                "The store is damaged: an index of \(query.entity.name) does not agree with its table.")
        }
        return results
    }

    private func cell(_ result: Value, for attribute: Property, in schema: Schema) throws -> Value {
        // A number is read as it is, so that it is converted only once.
        let constant = result.constant(as: attribute.type.isNumeric ? .undefined : attribute.type)
        guard result.isNull || constant != .null else {
            throw schema.mismatch(attribute, given: "the result of its expression")
        }
        return try schema.cell(constant, for: attribute)
    }
}
