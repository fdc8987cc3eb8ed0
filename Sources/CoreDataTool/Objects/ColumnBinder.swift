import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One column of a list of objects.
struct Column {
    /// Gives an object's field, or nil if its entity has no such property.
    typealias Reader = (Row) throws -> Field?

    let heading: Table.Column
    /// Reads whatever else a batch of objects needs for it.
    let load: ([Row]) throws -> Reader
}

/// Makes columns from their names: `$id`, a key path of any length, or an expression such as `books.@count`.
struct ColumnBinder {
    /// The properties of one name. Sub-entities may each have their own.
    private typealias Step = [Property]

    let fields: FieldReader
    let reader: any StoreReader
    let entity: Entity
    /// Whether a column such as `author.email` has to name its link, so that an import can restore it.
    var namesLinks: Bool = false

    private var schema: Schema { reader.schema }

    /// The ID and every stored property, those of sub-entities last.
    var allColumns: [Column] {
        let own = schema.entities[entity.subtree].dropFirst().flatMap(\.ownProperties)
        let properties = (entity.topLevelProperties + own).filter(\.isStored)
        var steps = Dictionary(grouping: properties, by: \.name)
        return [identifier] + properties.compactMap { steps.removeValue(forKey: $0.name) }.map { column([$0]) }
    }

    func column(named spelling: String) throws -> Column {
        if spelling == ObjectReader.identifierKey { return identifier }
        let known = ColumnPath.all(of: entity, in: schema)
        // A relationship's own column has its IDs.
        let name = ColumnPath.named(spelling, among: known)?.name ?? spelling.replacing(/\.\$id$/, with: "")
        if let steps = steps(for: name.components(separatedBy: ".")[...], from: [entity]) { return column(steps) }
        do {
            return try computed(spelling)
        } catch  where !spelling.contains(where: "@(.".contains) {
            throw ErrorCode.general.error(ColumnPath.unknownMessage(spelling, in: entity, among: known))
        }
    }

    private var identifier: Column {
        Column(heading: Table.Column(title: ObjectReader.identifierKey, kind: .identifier)) { _ in
            { .text(schema.identifier(of: $0.key)) }
        }
    }

    // MARK: Key paths

    /// Nil unless the keys are those of stored properties.
    private func steps(for keys: ArraySlice<String>, from entities: [Entity]) -> [Step]? {
        func step(_ name: String) -> Step? {
            let family = entities.flatMap { schema.entities[$0.subtree] }
            let found = Set(family.compactMap { $0.property(alike: name) })
            return found.contains(where: \.isStored) ? found.filter(\.isStored).sorted { $0.id < $1.id } : nil
        }
        // An element of a composite has a key path for its name.
        if let last = step(keys.joined(separator: ".")) { return [last] }
        guard keys.count > 1, let links = step(keys[keys.startIndex])?.filter(\.isRelationship) else { return nil }
        return steps(for: keys.dropFirst(), from: links.map(schema.destination)).map { [links] + $0 }
    }

    private func column(_ steps: [Step]) -> Column {
        let title = steps.map { $0[0].name }.joined(separator: ".")
        let isList = steps.dropLast().joined().contains { $0.kind == .toMany }
        let heading = Table.Column(title: title, for: isList ? [] : steps[steps.count - 1].map(\.type))
        let isNaming = namesLinks && steps.count == 2 && steps[1].allSatisfy(\.canIdentify)
        return Column(heading: heading) { try load(steps[...], for: $0, isNaming: isNaming) }
    }

    private func load(_ steps: ArraySlice<Step>, for rows: [Row], isNaming: Bool = false) throws -> Column.Reader {
        let step = steps[steps.startIndex]
        let members = try step.filter { $0.kind == .toMany }.reduce(into: [ObjectKey: [ObjectKey]]()) {
            $0.merge(try reader.membersByOwner(of: $1, among: rows.map(\.key))) { first, _ in first }
        }
        func property(of row: Row) -> Property? { step.first { schema.owner(of: $0).subtree.contains(row.key.entity) } }
        if steps.count == 1, step.count == 1, case let only = step[0], only.kind != .toMany {
            let owners = schema.owner(of: only).subtree
            return { [fields] in owners.contains($0.key.entity) ? fields.field(of: only, in: $0) : nil }
        }
        guard steps.count > 1 else {
            return { row in
                if let keys = members[row.key] { return .members(keys.map(schema.identifier)) }
                return property(of: row).map { fields.field(of: $0, in: row) }
            }
        }
        func targets(of row: Row) -> [ObjectKey] {
            members[row.key] ?? property(of: row).flatMap { row.object(at: $0.slot) }.map { [$0] } ?? []
        }
        let related = try reader.rowsByIdentity(for: rows.flatMap(targets))
        let rest = try load(steps.dropFirst(), for: Array(related.values))
        return { row in
            guard let link = property(of: row) else { return nil }
            let found: [Field] = try targets(of: row).map { key in
                let field = try related[schema.identity(of: key)].flatMap(rest) ?? .null
                // To an import, an empty cell says that there is no link.
                guard isNaming, field == .null else { return field }
                let attribute = steps[steps.endIndex - 1][0].name
                throw ErrorCode.general.error(
                    "\(schema.identifier(of: key)) has no \(attribute), so the column \(link.name).\(attribute) cannot "
                        + "name it. Use another attribute, or \(link.name) alone for IDs.")
            }
            return link.kind == .toMany ? .list(found.flatMap(\.flattened)) : found.first ?? .null
        }
    }

    // MARK: Expressions

    private func computed(_ spelling: String) throws -> Column {
        let operand = try QueryBinder(typedFor: entity, in: schema).operand(spelt: spelling)
        guard !operand.hasTotal else {
            throw ErrorCode.general.error("\(spelling) sums up many objects, which only \"coredata query\" does.")
        }
        return Column(heading: Table.Column(title: spelling, for: [operand.type])) { rows in
            let batch = Query(entity: entity, condition: Path().leads(toAnyOf: rows.map(\.key)))
            let results = try reader.values(
                matching: batch, projection: Projection(columns: [.object(Path()), operand]))
            let values = Dictionary(results.map { ($0[0], $0[1]) }) { first, _ in first }
            return { fields.field(values[.object($0.key)] ?? .null, as: operand.type) }
        }
    }
}

extension Field {
    /// A key path through several to-manys gives one list.
    fileprivate var flattened: [Field] {
        switch self {
        case .list(let fields): fields
        case .members(let identifiers): identifiers.map(Field.text)
        default: [self]
        }
    }
}

extension Table.Column {
    /// The column for values of these types.
    init(title: String, for types: [AttributeType]) {
        let isNumeric = types.allSatisfy { $0.isNumeric && $0 != .boolean }
        let kind: Kind = types.isEmpty ? .value : isNumeric ? .number : types == [.objectID] ? .identifier : .value
        self.init(title: title, kind: kind)
    }
}
