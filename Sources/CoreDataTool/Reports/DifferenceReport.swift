import OpenCoreDataCommandLine
import OpenCoreDataSchema

/// What `diff` says of two models.
struct DifferenceReport {
    /// The names given as not renamed for which no rename was suspected.
    let needlessDenials: [String]
    private let changes: [SchemaChange]
    private let renames: [ProbableRename]
    private let needsMigration: Bool

    /// - Parameter notRenamed: The removed entities and properties that are known to have no new name.
    init(_ difference: SchemaDifference, notRenamed: [String]) {
        changes = difference.changes
        let suspected = difference.probableRenames
        needlessDenials = notRenamed.filter { !suspected.map(\.oldSubject).contains($0) }
        renames = suspected.filter { !notRenamed.contains($0.oldSubject) }
        needsMigration = difference.source.entityHashes != difference.destination.entityHashes
    }

    var lines: [String] {
        let listed = changes.map { "\($0.effect.label.padded(to: 6)) \($0)" }
        let warnings = renames.map {
            "Probable rename: \($0.oldSubject) to \($0.newSubject). To keep its data, give \($0.newSubject) the "
                + "renaming identifier \"\($0.identifier)\"."
        }
        return Array([listed, warnings, [verdict]].filter { !$0.isEmpty }.joined(separator: [""]))
    }

    /// Why a build should fail, if it should.
    func objections(toDropping refusesDrops: Bool) -> [String] {
        let all: [(subjects: [String], reason: String)] = [
            (subjects(.prevents), "No mapping can be inferred for"),
            (subjects(.depends), "The migration depends on a store's data in"),
            (renames.map(\.oldSubject), "A renaming identifier is probably missing for"),
            (refusesDrops ? subjects(.drops) : [], "Data would be dropped from"),
        ]
        return all.filter { !$0.subjects.isEmpty }.map { "\($0.reason) \($0.subjects.joined(separator: ", "))." }
    }

    private var verdict: String {
        guard needsMigration else { return "The version hashes are the same, so stores need no migration." }
        guard subjects(.prevents).isEmpty else {
            return "The migration cannot be inferred, because of what is marked \"blocks\". Write a mapping model."
        }
        let condition = subjects(.depends).isEmpty ? "" : " for a store whose data meet what is marked \"needs\""
        let loss = subjects(.drops).isEmpty ? "keeps all data" : "loses what is marked \"drops\""
        return "The migration can be inferred\(condition), and \(loss)."
    }

    private func subjects(_ effect: SchemaChange.Effect) -> [String] {
        Set(changes.filter { $0.effect == effect }.map(\.subject)).sorted()
    }
}

extension SchemaChange.Effect {
    fileprivate var label: String {
        switch self {
        case .keeps: "ok"
        case .drops: "drops"
        case .depends: "needs"
        case .prevents: "blocks"
        }
    }
}
