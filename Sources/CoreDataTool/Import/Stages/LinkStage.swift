import OpenCoreDataSchema
import OpenCoreDataStorage

/// Writes the links that the records state, and later checks that no record has undone another's.
struct LinkStage {
    private struct Statement {
        let item: ImportItem
        let entry: ImportItem.Entry
        let owner: ObjectKey
        let targets: [ObjectKey]
        /// For a to-many, the members that the store has.
        var members: [ObjectKey] = []

        var relationship: Property { entry.path.property }
    }

    private let run: ImportRun
    private var resolver: LinkResolver
    /// The ends with limits that changed on objects outside the file, each with the offset of a record that did it.
    private(set) var sideEffects: [LinkEditor.End: Int] = [:]

    init(_ run: ImportRun) {
        self.run = run
        resolver = LinkResolver(run)
    }

    mutating func write(_ page: [ImportItem]) throws {
        let statements = try statements(in: page)
        guard !run.file.hasProblems else { return }
        var editor = LinkEditor(reader: run.reader)
        try editor.load(statements.flatMap { [$0.owner] + ($0.relationship.kind == .toOne ? $0.targets : []) })
        for statement in statements {
            let (relationship, owner) = (statement.relationship, statement.owner)
            if isRestoredOneToOne(statement) {
                try editor.write(statement.targets.first, to: relationship, in: owner)
            } else if relationship.kind == .toOne {
                try editor.set(relationship, of: owner, to: statement.targets.first)
            } else {
                try editor.set(relationship, of: owner, from: statement.members, to: statement.targets)
            }
            for end in editor.changedEnds where ModelRules.limits(end.relationship) && isOutsideFile(end.key) {
                sideEffects[end] = statement.item.offset
            }
            editor.changedEnds.removeAll(keepingCapacity: true)
        }
        try run.apply(editor.changes, of: page, in: .links)
    }

    /// - Parameter rows: Those of the page, by identity.
    mutating func check(_ page: [ImportItem], rows: [ObjectKey: Row]) throws {
        let statements = try statements(in: page)
        let others = try run.reader.rowsByIdentity(for: statements.filter(isRestoredOneToOne).flatMap(\.targets))
        for statement in statements {
            let (relationship, targets) = (statement.relationship, statement.targets)
            let agrees =
                relationship.kind == .toOne
                ? rows[run.schema.identity(of: statement.owner)]?.object(at: relationship.slot)?.number
                    == targets.first?.number
                : relationship.isOrdered ? statement.members == targets : Set(statement.members) == Set(targets)
            guard !agrees || !isAnswered(statement, in: others) else { continue }
            let other = run.schema.storedInverse(of: relationship) ?? relationship
            try run.file.note(
                InputProblem(
                    "Another record contradicts this link. Make it agree with \(run.schema.qualifiedName(of: other)), "
                        + "or leave one side out.", in: statement.entry.cell))
        }
    }

    /// Each side of such a link is written as the file has it, so that one which was empty stays so.
    private func isRestoredOneToOne(_ statement: Statement) -> Bool {
        run.isRestored[statement.item.ordinal] && run.schema.oneToOneInverse(of: statement.relationship) != nil
            && !statement.targets.isEmpty && run.restored.contains(run.schema.identity(of: statement.targets[0]))
    }

    /// False if the other side of a restored one-to-one leads to a third object.
    private func isAnswered(_ statement: Statement, in rows: [ObjectKey: Row]) -> Bool {
        let schema = run.schema
        guard isRestoredOneToOne(statement), let inverse = schema.oneToOneInverse(of: statement.relationship),
            let target = rows[schema.identity(of: statement.targets[0])],
            schema.owner(of: inverse).subtree.contains(target.key.entity)
        else { return true }
        if let back = target.object(at: inverse.slot) { return back.number == statement.owner.number }
        let link =
            "\(schema.identifier(of: statement.owner)): \(statement.relationship.name) links to \(schema.identifier(of: target.key))"
        run.oddities.add("\(link), whose \(inverse.name) is nil", about: statement.relationship)
        return true
    }

    private func isOutsideFile(_ key: ObjectKey) -> Bool {
        let identity = run.schema.identity(of: key)
        return !run.added.contains(identity) && !run.updated.contains(identity)
    }

    private mutating func statements(in page: [ImportItem]) throws -> [Statement] {
        var statements: [Statement] = []
        for item in page {
            for entry in item.links {
                try run.file.noting {
                    let targets = try resolver.targets(of: entry)
                    statements.append(
                        Statement(item: item, entry: entry, owner: run.keys[item.ordinal], targets: targets))
                }
            }
        }
        for (relationship, positions) in Dictionary(grouping: statements.indices, by: { statements[$0].relationship })
        where relationship.kind == .toMany {
            let members = try run.reader.memberKeys(of: relationship, owners: positions.map { statements[$0].owner })
            for (position, keys) in zip(positions, members) { statements[position].members = keys }
        }
        return statements
    }
}
