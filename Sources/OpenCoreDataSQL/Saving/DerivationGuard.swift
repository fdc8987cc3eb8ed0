import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Refuses a save that could leave a derived attribute wrong. Only triggers that Core Data left in the store keep
/// such attributes right.
struct DerivationGuard: Sendable {
    private let schema: Schema
    /// For an entity, an unmaintained attribute that it has.
    private var held: [Int: Property] = [:]
    /// For an entity, an unmaintained attribute that reads it through a relationship.
    private var fed: [Int: Property] = [:]

    init(schema: Schema, triggers: [String]) {
        self.schema = schema
        for attribute in schema.properties where attribute.isStored {
            guard let derivation = attribute.attribute?.derivation else { continue }
            let owner = schema.owner(of: attribute)
            let mark = "_\(owner.name)_\(attribute.name)_SOURCE_"
            if triggers.contains(where: { $0.hasPrefix("Z_DA_") && $0.contains(mark) }) { continue }
            for entity in owner.subtree { held[entity] = attribute }
            for keys in Self.keyPaths(in: derivation) {
                var current = owner
                for key in keys {
                    guard let step = current.property(named: key), step.isRelationship else { break }
                    current = schema.destination(of: step)
                    for entity in current.subtree { fed[entity] = attribute }
                }
            }
        }
    }

    func check(_ changes: ChangeSet) throws {
        guard !held.isEmpty else { return }
        let written = changes.inserts.map(\.key) + changes.updates.map(\.row.key) + changes.links.map(\.owner)
        try check(written: written, deleted: changes.deletions.map(\.key))
    }

    func check(written: [ObjectKey], deleted: [ObjectKey]) throws {
        guard !held.isEmpty else { return }
        let affected =
            written.lazy.compactMap { held[$0.entity] ?? fed[$0.entity] }.first
            ?? deleted.lazy.compactMap { fed[$0.entity] }.first
        guard let affected else { return }
        throw ErrorCode.featureUnsupported.error(
            "This save would leave the derived attribute \(schema.qualifiedName(of: affected)) out of date: the store "
                + "has no trigger that maintains it, and computing derived attributes is not supported.")
    }

    private static func keyPaths(in expression: ExpressionTree) -> [[String]] {
        switch expression {
        case .keyPath(.evaluatedObject, let keys): [keys]
        case .keyPath(let base, let keys): keyPaths(in: base).map { $0 + keys }
        case .function(_, let parts), .aggregate(let parts): parts.flatMap(keyPaths)
        case .call(let target, _, let arguments): ([target] + arguments).flatMap(keyPaths)
        default: []
        }
    }
}
