import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds dangling links, broken inverses, invalid values and missing external files.
struct StoreVerifier {
    let store: any BulkStore
    let reader: any StoreReader
    /// Is given each problem as a sentence.
    let report: (String) throws -> Void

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

    private func report(_ key: ObjectKey, _ property: Property, _ problem: String) throws {
        try report("\(store.identifier(of: key)): \(property.name) \(problem).")
    }

    private func checkValues(in rows: [Row]) throws {
        for row in rows {
            let entity = schema.entities[row.key.entity]
            if entity.definition.isAbstract { try report("\(store.identifier(of: row.key)): its entity is abstract.") }
            for (property, problem) in ModelRules(files: store).breaches(in: row, of: entity) {
                try report(row.key, property, problem)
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
                try report(owner, toOne, "links to \(store.identifier(of: key)), which does not exist")
                continue
            }
            let link = "links to \(store.identifier(of: target.key))"
            if !destination.subtree.contains(target.key.entity) {
                try report(owner, toOne, "\(link), which is not of the entity \(destination.name)")
            } else if let inverse = schema.storedInverse(of: toOne), inverse.kind == .toOne,
                schema.owner(of: inverse).subtree.contains(target.key.entity),
                case let back = target.object(at: inverse.slot), back?.number != owner.number
            {
                try report(owner, toOne, "\(link), whose \(inverse.name) is \(back.map(store.identifier) ?? "nil")")
            }
        }
    }

    private func checkCounts(of toMany: Property, in rows: [Row]) throws {
        let members = try reader.membersByOwner(of: toMany, among: rows.map(\.key))
        for row in rows {
            guard let count = members[row.key]?.count, let problem = ModelRules.problem(withCount: count, of: toMany)
            else { continue }
            try report(row.key, toMany, problem)
        }
    }

    private func checkLinks(of toMany: Property) throws {
        for (owner, member) in try store.danglingLinks(of: toMany) {
            try report(
                "\(schema.owner(of: toMany).name)/p\(owner): \(toMany.name) links it to "
                    + "\(schema.destination(of: toMany).name)/p\(member), and one of the two does not exist.")
        }
    }
}
