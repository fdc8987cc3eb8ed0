import Foundation
import OpenCoreDataSchema

/// Makes the `.cdm` resources of a target.
struct MappingResources {
    /// The versions of all the target's models.
    let versions: [(name: String, schema: Schema)]

    /// Nil, with an error in `diagnostics`, if the mapping model cannot be read.
    func contents(of mapping: PortedTarget.Mapping, diagnostics: inout [Diagnostic]) -> Data? {
        do {
            let file = try MappingFile(at: mapping.url)
            let definition = file.definition(among: versions.map(\.schema.definition))
            let sides = [("source", definition.sourceHashes), ("destination", definition.destinationHashes)]
            for (side, hashes) in sides {
                guard let cause = misfit(of: hashes) else { continue }
                diagnostics.append(
                    Diagnostic(
                        .warning, path: mapping.url.path, line: 1,
                        "The \(side) of this mapping model is no version of the target's models, so it will never be "
                            + "used: \(cause). Undo the change to the model, or refresh the mapping model in Xcode."))
            }
            return try file.sourceModel == nil ? Data(contentsOf: file.url) : definition.archive()
        } catch {
            diagnostics.append(Diagnostic(error, inModel: mapping.url))
            return nil
        }
    }

    /// How the nearest version differs from these entity hashes. Nil if they fit, or if their model is elsewhere.
    private func misfit(of hashes: [String: Data]) -> String? {
        let related = versions.map { (name: $0.name, hashes: $0.schema.entityHashes.filter { hashes[$0.key] != nil }) }
            .filter { !$0.hashes.isEmpty }
        // Several models may be merged into one, so the versions that contradict nothing count together.
        let agreeing = related.filter { $0.hashes.allSatisfy { hashes[$0.key] == $0.value } }
        guard Set(agreeing.flatMap(\.hashes.keys)).count < hashes.count else { return nil }
        let differences = related.map { version in
            (version: version.name, entities: hashes.filter { version.hashes[$0.key] != $0.value }.keys.sorted())
        }
        return differences.min { $0.entities.count < $1.entities.count }.map {
            "the nearest, \"\($0.version)\", differs in \($0.entities.joined(separator: ", "))"
        }
    }
}
