import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Copies any store into a new one of the same `Schema`, a page of rows at a time, in one transaction.
package struct StoreCopy {
    /// How many bytes of external values to hold before writing them.
    private static let byteLimit: Int = 16 << 20

    private let source: any Store
    private let reader: any StoreReader
    private let target: any StoreTransaction
    private let tally: any WorkCounter
    private let skip: (String) throws -> Void

    private var schema: Schema { source.schema }

    /// - Parameter skip: Is told of each value that cannot be read. Unless it throws, the copy has nil there.
    /// - Throws: An error if the destination has ever held an object, since its keys would then be in use.
    package static func copy(
        _ source: any Store, into destination: any BulkStore, tally: any WorkCounter,
        skip: @escaping (String) throws -> Void
    ) throws {
        try source.requireEveryRow()
        var start = ChangeSet()
        start.metadata = StoreMetadata(try source.metadata().appValues)
        start.metadata?.values[StoreMetadata.identifierKey] = source.identifier
        // The copy has the source's identifier, so the ID of a deleted object must not come to mean a new one.
        let issued = try source.schema.roots.map {
            ($0.index, try (source as? any BulkStore)?.lastIssuedKey(for: $0) ?? 0)
        }
        try destination.withTransaction(as: Author()) { target in
            try target.apply(start)
            try source.readingOneMoment {
                try StoreCopy(source: source, reader: $0, target: target, tally: tally, skip: skip)
                    .run(issuedKeys: Dictionary(uniqueKeysWithValues: issued))
            }
        }
    }

    private func run(issuedKeys: [Int: Int64]) throws {
        guard try target.reader.count(of: schema.roots) == 0 else { throw Self.usedError }
        try tally.start("Copying objects", total: reader.count(of: schema.roots))
        var largest = issuedKeys
        for root in schema.roots {
            try reader.forEachPage(of: root, tally: tally) { try insert($0, largest: &largest) }
        }
        for (root, number) in largest where number > 0 {
            // A store may count the keys that it was given as issued, or not.
            let next = try target.reserveKeys(count: 0, for: schema.entities[root]).lowerBound
            if next <= number { _ = try target.reserveKeys(count: Int(number - next + 1), for: schema.entities[root]) }
        }
        let listed = schema.properties.filter { $0.kind == .toMany && $0.isStored && schema.hasOwnLinks($0) }
        try revisit("Copying links", properties: listed, with: copyMembers)
        // Last, since every write computes them again, and a time of saving cannot be computed.
        try revisit("Copying derived values", properties: schema.properties.filter { $0.isDerived && $0.hasCell }) {
            try target.overwrite($0, in: $1)
        }
    }

    private static var usedError: any Error {
        ErrorCode.fileWriteFileExists.error("The destination holds objects already, and is never overwritten.")
    }

    /// - Parameter largest: The largest key in each hierarchy. One that a dangling link names counts, or a later
    ///   object would get that link.
    private func insert(_ rows: [Row], largest: inout [Int: Int64]) throws {
        func note(_ key: ObjectKey) {
            let root = schema.entities[key.entity].root
            largest[root] = max(largest[root] ?? 0, key.number)
        }
        var (changes, byteCount) = (ChangeSet(), 0)
        for var row in rows {
            note(row.key)
            // An insert adds one.
            row.version = max(row.version, 1) - 1
            for property in schema.entities[row.key.entity].cells {
                if let key = row.object(at: property.slot) { note(key) }
                let kind = row.kind(at: property.slot)
                guard kind == .external || kind == .text && !property.type.isText else { continue }
                do {
                    if let error = schema.strayValueError(row[property.slot], of: property) { throw error }
                    guard case .external(let name) = row[property.slot] else { continue }
                    let data = try source.externalData(named: name)
                    (row[property.slot], byteCount) = (.bytes(data), byteCount + data.count)
                } catch {
                    try skip(schema.unreadableMessage(property, of: row.key, because: error))
                    row.setNull(at: property.slot)
                }
            }
            changes.inserts.append(row)
            if byteCount > Self.byteLimit {
                try target.apply(changes)
                (changes, byteCount) = (ChangeSet(), 0)
            }
        }
        try target.apply(changes)
    }

    private func copyMembers(of relationship: Property, in rows: [Row]) throws {
        var changes = ChangeSet()
        let owners = rows.map(\.key)
        for (owner, members) in zip(owners, try reader.memberKeys(of: relationship, owners: owners))
        where !members.isEmpty {
            let order = relationship.isOrdered ? members : nil
            changes.links.append(
                ChangeSet.Link(relationship: relationship, owner: owner, added: members, removed: [], order: order))
        }
        try target.apply(changes)
    }

    private func revisit(_ label: String, properties: [Property], with body: (Property, [Row]) throws -> Void) throws {
        guard !properties.isEmpty else { return }
        try tally.start(label, total: reader.count(of: properties.map(schema.owner)))
        for property in properties {
            try reader.forEachPage(of: schema.owner(of: property), tally: tally) { try body(property, $0) }
        }
    }
}
