import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// What an existing database says about itself.
package struct Catalog: Equatable, Sendable {
    /// A row of `Z_PRIMARYKEY`.
    package struct EntityRecord: Equatable, Sendable {
        package let number: Int64
        package let name: String
        /// The parent's number, or 0.
        package let parent: Int64

        package init(number: Int64, name: String, parent: Int64) {
            self.number = number
            self.name = name
            self.parent = parent
        }
    }

    package var entities: [EntityRecord]
    /// Each table's columns in order, all in upper case.
    package var columns: [String: [String]]
    package var triggers: [String]
    /// The store's copy of its model, if it has one.
    package var modelCache: Data?

    package init(
        entities: [EntityRecord], columns: [String: [String]], triggers: [String] = [], modelCache: Data? = nil
    ) {
        self.entities = entities
        self.columns = columns
        self.triggers = triggers
        self.modelCache = modelCache
    }

    /// The `Z_ENT` of each entity, or 0 if the store lacks it. The store may list a renamed entity under its old name,
    /// and it is then matched by position.
    fileprivate func numbers(for schema: Schema) -> [Int64] {
        // Persistent history numbers its own entities from 16001.
        var free = entities.filter { (1...max(16000, Int64(schema.entities.count))).contains($0.number) }
        var numbers = [Int64](repeating: 0, count: schema.entities.count)
        func assign(where fits: (Entity, EntityRecord) -> Bool) {
            for entity in schema.entities where numbers[entity.index] == 0 {
                let candidates = free.indices.filter { fits(entity, free[$0]) }
                if candidates.count == 1 { numbers[entity.index] = free.remove(at: candidates[0]).number }
            }
        }
        assign { $1.number == $0.index + 1 && $1.name == $0.name }
        assign { $1.name == $0.name }
        let settled = numbers
        func hasParent(_ entity: Entity, _ record: EntityRecord) -> Bool {
            record.parent == entity.parent.map { settled[$0] == 0 ? Int64($0 + 1) : settled[$0] } ?? 0
        }
        assign { $1.number == $0.index + 1 && hasParent($0, $1) }
        assign(where: hasParent)
        return numbers
    }

    fileprivate func has(_ column: String?, in table: String) -> Bool {
        column.flatMap { columns[table]?.contains($0) } ?? false
    }
}

extension Layout {
    /// The names that an existing store has for a schema, if it has them. The catalog's columns are not looked at.
    package convenience init(expecting schema: Schema, in catalog: Catalog) throws {
        try self.init(
            schema, numbers: catalog.numbers(for: schema),
            order: AttributeOrder(of: schema, modelCache: catalog.modelCache))
    }

    /// The layout of an existing store.
    ///
    /// - Parameter entityNames: The entities that the store must hold, or nil for all.
    /// - Throws: An error that names an entity, table or column that the store lacks.
    package convenience init(reading catalog: Catalog, schema: Schema, entityNames: Set<String>? = nil) throws {
        try self.init(expecting: schema, in: catalog)
        let relationships = schema.properties.filter { $0.isStored && $0.isRelationship }
        for toOne in relationships where toOne.kind == .toOne {
            cells[toOne.id] = cell(of: toOne).fitted(to: catalog, table: tableNames[toOne.owner])
        }
        var lacking: [Property: String] = [:]
        for toMany in relationships where toMany.kind == .toMany {
            lacking[toMany] = fit(toMany, to: catalog)
            if lacking[toMany] != nil { memberships[toMany.id] = nil }
        }
        for entity in schema.entities where entityNames?.contains(entity.name) ?? true {
            let table = tableNames[entity.index]
            guard catalog.columns[table] != nil else { throw Self.lacks("the table \(table)", for: entity.name) }
            guard numbers[entity.index] != 0 else { throw Self.lacks("a row in Z_PRIMARYKEY", for: entity.name) }
            let columns = entity.cells.map { (cell(of: $0).column, "\(entity.name).\($0.name)") }
            for (column, subject) in ["Z_PK", "Z_ENT", "Z_OPT"].map({ ($0, entity.name) }) + columns
            where !catalog.has(column, in: table) {
                throw Self.lacks("the column \(table).\(column)", for: subject)
            }
            for toMany in entity.relationships {
                guard let part = lacking[toMany], entityNames?.contains(schema.destination(of: toMany).name) ?? true
                else { continue }
                throw Self.lacks(part, for: schema.qualifiedName(of: toMany))
            }
        }
    }

    static func lacks(_ part: String, for subject: String) -> NSError {
        ErrorCode.incompatibleSchema.error("The store lacks \(part), which \(subject) needs.")
    }

    /// Takes a to-many's names from the catalog. Returns a description of what is missing, if anything is.
    private func fit(_ toMany: Property, to catalog: Catalog) -> String? {
        guard let predicted = memberships[toMany.id] else { return nil }
        let inverse = schema.storedInverse(of: toMany)
        if let inverse, predicted.isJoinTable {
            guard findJoinTable(of: toMany, inverse: inverse, in: catalog) else {
                return "the join table \(predicted.table)"
            }
        } else if let inverse, !catalog.has(predicted.owner.column, in: predicted.table) {
            read(toMany, through: inverse)
        }
        guard let found = memberships[toMany.id] else { return nil }
        memberships[toMany.id]?.owner = found.owner.fitted(to: catalog, table: found.table)
        // Core Data's own names for order columns are known only where both sides name each other.
        let isMutual = inverse?.inverse == toMany.id && found.form != .symmetric
        let required = [found.owner.column, isMutual ? found.owner.orderColumn : nil].compactMap { $0 }
        return required.first { !catalog.has($0, in: found.table) }.map { "the column \(found.table).\($0)" }
    }

    private func findJoinTable(of side: Property, inverse: Property, in catalog: Catalog) -> Bool {
        for namer in [side, inverse] {
            let table = joinTable(of: namer)
            guard let keys = catalog.columns[table]?.filter({ !$0.hasPrefix("Z_FOK_") }), keys.count == 2 else {
                continue
            }
            let stem = memberColumn(of: side)
            let named = keys.indices.filter {
                keys[$0].hasPrefix(stem) && keys[$0].dropFirst(stem.count).allSatisfy(\.isNumber)
            }
            // The members of the side that names the table come second.
            let member = named.count == 1 ? named[0] : namer == side ? 1 : 0
            read(side, from: table, owner: keys[1 - member], member: keys[member])
            return true
        }
        return false
    }
}

extension Layout.Cell {
    fileprivate func fitted(to catalog: Catalog, table: String) -> Layout.Cell {
        Layout.Cell(
            column: column, entityColumn: catalog.has(entityColumn, in: table) ? entityColumn : nil,
            orderColumn: catalog.has(orderColumn, in: table) ? orderColumn : nil)
    }
}
