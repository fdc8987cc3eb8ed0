import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// One transaction of a store, in which derived attributes can be kept right. If anything throws, the store must drop
/// all that was written through it.
package protocol DerivationTarget {
    associatedtype Reader: StoreReader

    /// Sees what has been written so far.
    var reader: Reader { get }

    /// Writes all but derived cells: they stay as they are in an update, and are nil in a new row.
    mutating func write(_ changes: ChangeSet) throws -> KeyAssignment
    /// Sets one derived cell of each of these rows, and leaves their versions alone. The other cells are not read.
    mutating func overwrite(_ attribute: Property, in rows: [Row]) throws
}

/// Keeps the derived attributes of a schema right, in any store.
///
/// A value is always computed afresh from its sources and never adjusted, so it does not matter what a trigger in the
/// store has made of it meanwhile.
package struct Derivations: Sendable {
    private static let recomputedAtOnce: Int = 2000

    /// Each after those that it reads.
    package private(set) var all: [Derivation] = []
    /// The roots of the hierarchies that hold or feed a derived attribute.
    private var roots: Set<Int> = []

    /// For a store that is never written.
    package init() {}

    /// - Throws: An error that names a derived attribute which cannot be computed, and says why.
    package init(_ schema: Schema) throws {
        var waiting = try schema.properties.compactMap { property in
            try property.attribute?.derivation.map { try Derivation(property, expression: $0, schema: schema) }
        }
        while let first = waiting.first {
            let unknown = Set(waiting.map(\.attribute))
            guard let ready = waiting.firstIndex(where: { unknown.isDisjoint(with: $0.chain) }) else {
                throw Derivation.refusal(
                    of: first.attribute, in: schema, "It depends on a derived attribute that depends on itself.")
            }
            all.append(waiting.remove(at: ready))
        }
        let entities = all.flatMap { [$0.attribute.owner] + $0.chain.filter(\.isRelationship).map(\.destination) }
        roots = Set(entities.map { schema.entities[$0].root })
    }

    /// Whether a change to an object of this entity can alter a derived value.
    package func concern(_ entity: Entity) -> Bool { roots.contains(entity.root) }

    /// Writes the changes, and then every derived value that they have altered.
    package func write(_ changes: ChangeSet, to target: inout some DerivationTarget) throws -> KeyAssignment {
        guard !all.isEmpty else { return try target.write(changes) }
        do {
            return try writeAndDerive(changes, to: &target)
        } catch SaveConflict.uniqueness(let entity, let properties) where properties.contains(where: \.isDerived) {
            // This must not reach a merge policy, which would compare the objects' old derived values instead of the
            // new ones that clash.
            throw ErrorCode.constraintConflict.error(
                "Two objects of \(entity.name) would have the same \(properties.map(\.name).joined(separator: " and ")), "
                    + "which must be unique. No merge policy applies to a derived attribute.")
        }
    }

    /// Computes every derived value again, a few objects at a time. A time of saving is set only where there is none.
    package func recompute(in target: inout some DerivationTarget) throws {
        let now = Operand.constant(.real(Date().timeIntervalSinceReferenceDate), .date)
        for derivation in all {
            var query = Query(entity: target.reader.schema.owner(of: derivation.attribute))
            if derivation.operand == nil { query.condition = .isNil(.attribute(Path(), derivation.attribute)) }
            let holders = try target.reader.keys(matching: query)
            for start in stride(from: 0, to: holders.count, by: Self.recomputedAtOnce) {
                let some = Array(holders[start...].prefix(Self.recomputedAtOnce))
                let rows = try outdated(some, under: derivation, now: now, in: target.reader)
                try target.overwrite(derivation.attribute, in: rows)
            }
        }
    }

    private func writeAndDerive(_ changes: ChangeSet, to target: inout some DerivationTarget) throws -> KeyAssignment {
        let schema = target.reader.schema
        let sources = all.map { $0.sources(changedBy: changes, in: schema) }
        // Find the former owners before writing. Once a member has left a to-many, no link leads back to them.
        let formerHolders = try zip(all, sources).map { derivation, sources in
            try derivation.holders(reaching: sources.filter { $0.route.last?.kind == .toMany }, in: target.reader)
        }
        let assignment = try target.write(changes)

        let now = Operand.constant(.real(Date().timeIntervalSinceReferenceDate), .date)
        var recomputed: [Property: [ObjectKey]] = [:]
        for (position, derivation) in all.enumerated() {
            var sources = sources[position].map {
                Derivation.Source(route: $0.route, keys: $0.keys.map { assignment[$0] })
            }
            if let last = derivation.chain.last, let keys = recomputed[last] {
                sources.append(Derivation.Source(route: derivation.chain.dropLast(), keys: keys))
            }
            let holders =
                try formerHolders[position] + derivation.holders(changedBy: changes, in: schema).map { assignment[$0] }
                + derivation.holders(reaching: sources, in: target.reader)
            guard !holders.isEmpty else { continue }
            let rows = try outdated(holders, under: derivation, now: now, in: target.reader)
            if !rows.isEmpty { try target.overwrite(derivation.attribute, in: rows) }
            recomputed[derivation.attribute] = holders
        }
        return assignment
    }

    /// For each holder whose stored value is wrong, a row with just the right one.
    private func outdated(
        _ holders: [ObjectKey], under derivation: Derivation, now: Operand, in reader: some StoreReader
    ) throws -> [Row] {
        let attribute = derivation.attribute
        let query = Query(
            entity: reader.schema.owner(of: attribute), condition: Dependencies.condition(reaching: holders, along: []))
        let columns: [Operand] = [.object(Path()), .attribute(Path(), attribute), derivation.operand ?? now]
        return try reader.values(matching: query, projection: Projection(columns: columns)).compactMap { values in
            let cell = derivation.cell(for: values[2])
            guard case .object(let key) = values[0], cell != values[1] else { return nil }
            var row = Row(key: key, cellCount: attribute.slot + 1)
            row[attribute.slot] = cell
            return row
        }
    }
}
