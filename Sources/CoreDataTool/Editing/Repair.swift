import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// What `update` or `delete` would change. It is worked out and checked by reading alone, so that a dry run needs no
/// right to write, and meets the same refusals.
struct Repair {
    /// An object that stays, before and after.
    private struct Edit {
        let old: Row
        let update: ChangeSet.Update
        var members: [(toMany: Property, old: [ObjectKey], new: [ObjectKey])] = []
    }

    private static let problemLimit: Int = 10

    let changes: ChangeSet
    private let reader: any StoreReader
    private let edits: [Edit]

    private var schema: Schema { reader.schema }

    init(updating query: Query, with assignments: [Assignment], parser: ValueParser, reader: any StoreReader) throws {
        let properties = try assignments.map { try $0.path(in: query.entity, of: reader.schema).property }
        for (index, property) in properties.enumerated()
        where properties[..<index].contains(where: { $0 == property || $0 == reader.schema.storedInverse(of: property) }
        ) {
            throw ErrorCode.validation.error(
                "Nothing was changed. --set gives \(property.name) twice, or together with its inverse.")
        }
        let keys = try reader.keys(matching: query)
        var editor = LinkEditor(reader: reader)
        try editor.load(keys)
        for assignment in assignments {
            try assignment.apply(to: keys, of: query.entity, parser: parser, editor: &editor, reader: reader)
        }
        try self.init(editor.changes, reader: reader)
    }

    /// Follows the delete rules, and then takes the objects out of every link that is left. Core Data itself would
    /// leave a link dangling where it has no inverse, where that is empty, or where the rule is No Action.
    init(deleting query: Query, reader: any StoreReader) throws {
        let schema = reader.schema
        let plan = try Batch.delete(BatchDeletion(queries: [query])).plan(reading: reader).changes
        let gone = Set(plan.deletions.map { schema.identity(of: $0.key) })
        var editor = LinkEditor(reader: reader)
        for (root, keys) in Dictionary(grouping: plan.deletions.map(\.key), by: { schema.entities[$0.entity].root }) {
            for link in schema.properties
            where link.isRelationship && link.isStored && schema.destination(of: link).root == root {
                let owners = try reader.keys(linking: link, toAnyOf: keys).filter {
                    !gone.contains(schema.identity(of: $0))
                }
                try editor.load(owners)
                guard link.kind == .toMany else {
                    for owner in owners { try editor.write(nil, to: link, in: owner) }
                    continue
                }
                for (owner, members) in zip(owners, try reader.memberKeys(of: link, owners: owners)) {
                    try editor.record(
                        link, of: owner, removed: members.filter { gone.contains(schema.identity(of: $0)) })
                }
            }
        }
        var changes = editor.changes
        changes.deletions = plan.deletions
        try self.init(changes, reader: reader)
    }

    private init(_ changes: ChangeSet, reader: any StoreReader) throws {
        (self.changes, self.reader) = (changes, reader)
        let schema = reader.schema
        let rows = try reader.rowsByIdentity(for: changes.updates.map(\.row.key))
        let links = Dictionary(grouping: changes.links) { schema.identity(of: $0.owner) }
        edits = try changes.updates.compactMap { update in
            let identity = schema.identity(of: update.row.key)
            guard let old = rows[identity] else { return nil }
            var edit = Edit(old: old, update: update)
            for (toMany, links) in Dictionary(grouping: links[identity] ?? [], by: \.relationship).sorted(by: {
                $0.key.id < $1.key.id
            }) {
                let before = try reader.memberKeys(of: toMany, owners: [old.key])[0]
                // A link of an object to itself is recorded from both its ends.
                var excluded = Set(links.flatMap(\.removed).map(schema.identity))
                let after =
                    links.last?.order
                    ?? (before + links.flatMap(\.added)).filter { excluded.insert(schema.identity(of: $0)).inserted }
                edit.members.append((toMany, before, after))
            }
            return edit
        }
    }

    // MARK: Checking

    /// Checks what changes, and lets be what was wrong before.
    func validate(with rules: ModelRules) throws {
        var problems: [String] = []
        var taken: Set<[Value]> = []
        for edit in edits where problems.count < Self.problemLimit {
            let (row, entity) = (edit.update.row, schema.entities[edit.old.key.entity])
            let changed = edit.update.slots.map { entity.cells[$0] }
            var breaches = Set(changed.map(schema.topLevel)).sorted { $0.id < $1.id }.flatMap { property in
                let former = rules.breaches(of: property, in: edit.old).map(\.property)
                return rules.breaches(of: property, in: row).filter {
                    changed.contains($0.property) || !former.contains($0.property)
                }
            }
            for (toMany, old, new) in edit.members {
                // A to-many that is over its limit may shrink towards it, and one that is under may grow.
                let limit = toMany.relationship?.minCount ?? 0
                guard new.count < limit ? new.count < old.count : new.count > old.count else { continue }
                breaches += ModelRules.problem(withCount: new.count, of: toMany).map { [(toMany, $0)] } ?? []
            }
            for constraint in sequence(first: entity, next: { $0.parent.map { schema.entities[$0] } }).flatMap(
                \.uniquenessConstraints)
            where constraint.contains(where: changed.contains) {
                let values = constraint.map { row[$0.slot] }
                guard !values.contains(where: \.isNull),
                    try !taken.insert(constraint.map { .integer(Int64($0.id)) } + values).inserted
                        || isTaken(values, in: constraint)
                else { continue }
                breaches.append((constraint[0], "must be unique, and another object has the same"))
            }
            problems += breaches.map { "\(schema.identifier(of: row.key)): \($0.name) \($1)." }
        }
        guard !problems.isEmpty else { return }
        throw ErrorCode.validation.error(
            (["Nothing was changed, since the result would be invalid."] + problems.prefix(Self.problemLimit)).joined(
                separator: "\n"))
    }

    private func isTaken(_ values: [Value], in constraint: [Property]) throws -> Bool {
        let tests: [Condition] = zip(constraint, values).map { cell, value in
            let subject: Operand = cell.kind == .toOne ? .object(Path(hops: [cell])) : .attribute(Path(), cell)
            return .compare(subject, .equal, .constant(value, cell.type), [])
        }
        let entity = constraint.map(schema.owner).max { $0.index < $1.index } ?? schema.entities[0]
        let holders = try reader.keys(matching: Query(entity: entity, condition: .and(tests)))
        // An object that this repair deletes, or gives other values, makes way.
        return holders.contains { key in
            !changes.deletions.contains { $0.key == key }
                && !changes.updates.contains { update in
                    update.row.key == key && constraint.contains { update.slots.contains($0.slot) }
                }
        }
    }

    // MARK: Reporting

    /// Call it before the changes are applied.
    func report(with fields: FieldReader) throws -> [ObjectChange] {
        let rows = try reader.rowsByIdentity(for: changes.deletions.map(\.key))
        let removed = changes.deletions.compactMap { rows[schema.identity(of: $0.key)] }
        return removed.map { ObjectChange(.removed, $0, fields: fields) }
            + edits.map { change(for: $0, fields: fields) }
    }

    private func change(for edit: Edit, fields: FieldReader) -> ObjectChange {
        let cells = edit.update.slots.map { schema.entities[edit.old.key.entity].cells[$0] }.map {
            ObjectChange.Difference(
                name: $0.name, old: fields.field(of: $0, in: edit.old), new: fields.field(of: $0, in: edit.update.row))
        }
        let members = edit.members.map { toMany, old, new in
            let (before, after) = (old.map(schema.identifier), new.map(schema.identifier))
            let (had, has) = (Set(before), Set(after))
            return ObjectChange.Difference(
                name: toMany.name, old: .members(before), new: .members(after),
                members: (after.filter { !had.contains($0) }, before.filter { !has.contains($0) }))
        }
        return ObjectChange(
            kind: .changed, identifier: schema.identifier(of: edit.old.key), differences: cells + members)
    }
}
