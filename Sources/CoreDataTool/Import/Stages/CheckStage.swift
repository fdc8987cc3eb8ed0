import OpenCoreDataSchema
import OpenCoreDataStorage

/// Validates the objects as they now stand in the store.
struct CheckStage {
    let run: ImportRun

    private var schema: Schema { run.schema }

    private var rules: ModelRules { ModelRules(store: run.survey.parser.store) }

    /// - Parameter rows: Those of the page, by identity.
    func check(_ page: [ImportItem], rows: [ObjectKey: Row]) throws {
        let keys = page.map { run.keys[$0.ordinal] }
        for (item, key) in zip(page, keys) {
            guard let row = rows[schema.identity(of: key)] else { continue }
            for (property, problem) in rules.breaches(in: row, of: schema.entities[key.entity]) {
                try note(problem, with: property, of: item)
            }
        }
        for toMany in schema.properties where toMany.kind == .toMany && toMany.isStored && ModelRules.limits(toMany) {
            let members = try run.reader.membersByOwner(of: toMany, among: keys)
            for (item, key) in zip(page, keys) {
                guard let count = members[key]?.count, let problem = ModelRules.problem(withCount: count, of: toMany)
                else { continue }
                try note(problem, with: toMany, of: item)
            }
        }
    }

    private func note(_ problem: String, with property: Property, of item: ImportItem) throws {
        guard run.isRestored[item.ordinal] else {
            return try run.file.note(
                item.problem("\(schema.qualifiedName(of: property)) \(problem).", with: [property]))
        }
        run.oddities.add(
            "\(schema.identifier(of: run.keys[item.ordinal])): \(property.name) \(problem)", about: property)
    }

    /// Checks the objects outside the file that gained or lost a link.
    func check(sideEffects: [LinkEditor.End: Int]) throws {
        for (end, offset) in sideEffects.sorted(by: { ($0.value, $0.key.key.bits) < ($1.value, $1.key.key.bits) }) {
            let relationship = end.relationship
            let problem =
                if relationship.kind == .toMany {
                    ModelRules.problem(
                        withCount: try run.reader.memberKeys(of: relationship, owners: [end.key])[0].count,
                        of: relationship)
                } else {
                    try run.reader.rows(for: [end.key]).flatMap { rules.breaches(of: relationship, in: $0) }.first?
                        .problem
                }
            guard let problem else { continue }
            let name = schema.identifier(of: end.key)
            try run.file.note(
                InputProblem("This makes \(name) invalid: its \(relationship.name) \(problem).", at: offset))
        }
        try run.file.requireNoProblems()
    }
}
