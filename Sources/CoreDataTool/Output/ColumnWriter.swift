import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Writes chosen columns of one entity as CSV. A column such as `owner.email` names a link by an attribute.
struct ColumnWriter {
    private let store: any Store
    private let reader: any StoreReader
    private let entity: Entity
    /// Nil for the ID.
    private let paths: [ColumnPath?]

    init(store: any Store, reader: any StoreReader, entity: Entity, columns: [String]) throws {
        (self.store, self.reader, self.entity) = (store, reader, entity)
        let known = ColumnPath.all(of: entity, in: store.schema)
        paths = try columns.map { name in
            if name == ObjectReader.identifierKey { return nil }
            guard let path = ColumnPath.named(name, among: known) else {
                throw ErrorCode.general.error(ColumnPath.unknownMessage(name, in: entity, among: known))
            }
            return path
        }
    }

    func write(to output: Output, tally: Tally) throws {
        let table = try CSV(header: paths.map { $0?.name ?? ObjectReader.identifierKey }, to: output)
        try reader.forEachPage(of: entity, tally: tally) { rows in
            let columns = try paths.map { try column($0, of: rows) }
            for row in rows { try table.write(columns.map { try $0(row) }) }
        }
    }

    /// Reads what the column needs for a page, and returns the way to each row's field.
    private func column(_ path: ColumnPath?, of rows: [Row]) throws -> (Row) throws -> Field {
        guard let path else { return { .text(store.identifier(of: $0.key)) } }
        let property = path.property
        guard property.kind == .toMany else {
            guard path.attribute != nil else { return { try store.field(of: property, in: $0) } }
            let name = try names(of: rows.compactMap { $0.object(at: property.slot) }, by: path)
            return { try $0.object(at: property.slot).map(name) ?? .null }
        }
        let members = try reader.membersByOwner(of: property, among: rows.map(\.key))
        let name = try names(of: Array(members.values.joined()), by: path)
        return { .text(JSON.array(try (members[$0.key] ?? []).map { try name($0).json }).compact) }
    }

    private func names(of keys: [ObjectKey], by path: ColumnPath) throws -> (ObjectKey) throws -> Field {
        guard let attribute = path.attribute else { return { .text(store.identifier(of: $0)) } }
        let rows = try reader.rowsByIdentity(for: keys)
        return { key in
            // An empty cell would say that there is no link.
            guard let row = rows[store.schema.identity(of: key)],
                store.schema.owner(of: attribute).subtree.contains(row.key.entity),
                case let field = try store.field(of: attribute, in: row), field != .null
            else {
                throw ErrorCode.general.error(
                    "\(store.identifier(of: key)) has no \(attribute.name), so the column \(path.name) cannot name it. "
                        + "Use another attribute, or \(path.property.name) alone for IDs.")
            }
            return field
        }
    }
}
