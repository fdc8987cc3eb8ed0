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
            if relationship.kind == .toOne {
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
        for statement in try statements(in: page) {
            let (relationship, targets) = (statement.relationship, statement.targets)
            let agrees =
                relationship.kind == .toOne
                ? rows[run.schema.identity(of: statement.owner)]?.object(at: relationship.slot)?.number
                    == targets.first?.number
                : relationship.isOrdered ? statement.members == targets : Set(statement.members) == Set(targets)
            guard !agrees else { continue }
            let other = run.schema.storedInverse(of: relationship) ?? relationship
            try run.file.note(
                InputProblem(
                    "Another record contradicts this link. Make it agree with \(run.schema.qualifiedName(of: other)), "
                        + "or leave one side out.", in: statement.entry.cell))
        }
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
