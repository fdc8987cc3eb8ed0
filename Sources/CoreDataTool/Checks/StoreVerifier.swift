import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds dangling links, broken inverses, invalid values and missing external files.
struct StoreVerifier {
    struct Finding {
        /// Without its full stop.
        let sentence: String
        let property: Property?
        /// False for what only breaks the model's rules, such as nil in a required attribute.
        let isDamage: Bool
    }

    let store: any BulkStore
    let reader: any StoreReader
    let report: (Finding) throws -> Void

    private var schema: Schema { store.schema }

    /// Returns the number of objects.
    func run(tally: Tally) throws -> Int {
        let count = try reader.count(of: schema.roots)
        try tally.start("Verifying", total: count)
        for root in schema.roots {
            let toOnes = schema.storedProperties(.toOne, under: root)
            let toManys = schema.storedProperties(.toMany, under: root)
            try reader.forEachPage(of: root, tally: tally) { rows in
                try checkValues(in: rows)
                for toOne in toOnes { try check(toOne: toOne, in: rows) }
                for toMany in toManys.filter(ModelRules.limits) { try checkCounts(of: toMany, in: rows) }
            }
            // Both sides of a many-to-many would find the same links.
            for toMany in toManys where toMany.id <= schema.storedInverse(of: toMany)?.id ?? .max {
                try checkLinks(of: toMany)
            }
        }
        return count
    }

    private func report(_ key: ObjectKey, _ property: Property, _ problem: String, isDamage: Bool) throws {
        let sentence = "\(schema.identifier(of: key)): \(property.name) \(problem)"
        try report(Finding(sentence: sentence, property: property, isDamage: isDamage))
    }

    private func checkValues(in rows: [Row]) throws {
        for row in rows {
            let entity = schema.entities[row.key.entity]
            if entity.definition.isAbstract {
                let sentence = "\(schema.identifier(of: row.key)): its entity is abstract"
                try report(Finding(sentence: sentence, property: nil, isDamage: false))
            }
            for (property, problem) in ModelRules(store: store).breaches(in: row, of: entity) {
                try report(row.key, property, problem, isDamage: problem.hasPrefix(ModelRules.unreadable))
            }
        }
    }

    private func check(toOne: Property, in rows: [Row]) throws {
        let links = rows.filter { schema.owner(of: toOne).subtree.contains($0.key.entity) }.compactMap { row in
            row.object(at: toOne.slot).map { (owner: row.key, target: $0) }
        }
        let targets = try reader.rowsByIdentity(for: links.map(\.target))
        let destination = schema.destination(of: toOne)
        for (owner, key) in links {
            guard let target = targets[schema.identity(of: key)] else {
                try report(owner, toOne, "links to \(schema.identifier(of: key)), which does not exist", isDamage: true)
                continue
            }
            let link = "links to \(schema.identifier(of: target.key))"
            if !destination.subtree.contains(target.key.entity) {
                try report(owner, toOne, "\(link), which is not of the entity \(destination.name)", isDamage: true)
            } else if let inverse = schema.storedInverse(of: toOne), inverse.kind == .toOne,
                schema.owner(of: inverse).subtree.contains(target.key.entity),
                case let back = target.object(at: inverse.slot), back?.number != owner.number
            {
                let problem = "\(link), whose \(inverse.name) is \(back.map(schema.identifier) ?? "nil")"
                try report(owner, toOne, problem, isDamage: back != nil)
            }
        }
    }

    private func checkCounts(of toMany: Property, in rows: [Row]) throws {
        let members = try reader.membersByOwner(of: toMany, among: rows.map(\.key))
        for row in rows {
            guard let count = members[row.key]?.count, let problem = ModelRules.problem(withCount: count, of: toMany)
            else { continue }
            try report(row.key, toMany, problem, isDamage: false)
        }
    }

    private func checkLinks(of toMany: Property) throws {
        for (owner, member) in try store.danglingLinks(of: toMany) {
            let problem =
                "links it to \(schema.destination(of: toMany).name)/p\(member), and one of the two does not exist"
            let sentence = "\(schema.owner(of: toMany).name)/p\(owner): \(toMany.name) \(problem)"
            try report(Finding(sentence: sentence, property: toMany, isDamage: true))
        }
    }
}
