import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Chooses the legs from one version of a model to another: a mapping wherever one starts, and inference between.
struct RouteFinder {
    /// Oldest first.
    let versions: [ModelVersion]
    let mappings: [NamedMapping]
    /// The names of the mappings to take where several start.
    var preferred: [String] = []
    /// The checksums of the versions that the store has left behind.
    var formerVersions: [String] = []
    /// Whether the store is being opened. Apple's framework then infers one leap and ignores mappings that do not fit,
    /// and so does the route wherever that loses nothing.
    var isAutomatic: Bool = false

    func route(from start: ModelVersion, to target: Int) throws -> [MigrationLeg] {
        let chain = chain(from: start, to: target)
        var legs: [MigrationLeg] = []
        var (reached, position) = (0, 0)
        while position < chain.count - 1 {
            guard let (end, chosen) = try mappings(from: position, in: chain) else {
                position += 1
                continue
            }
            legs += try inferred(chain[reached...position])
            legs.append(MigrationLeg(from: chain[position], to: chain[end], through: chosen))
            (reached, position) = (end, end)
        }
        return try legs + inferred(chain[reached...])
    }

    /// The versions on the way, with no two in a row that a store cannot tell apart.
    private func chain(from start: ModelVersion, to target: Int) -> [ModelVersion] {
        let known = versions.indices.filter { versions[$0].hashes == start.hashes }
        let all: [ModelVersion]
        if let first = known.last(where: { $0 <= target }) {
            all = Array(versions[first...target])
        } else if let first = known.first {
            all = versions[target...first].reversed()
        } else {
            all = [start] + versions[entry(for: start, before: target)...target]
        }
        let distinct = all.indices.filter { $0 == all.count - 1 || all[$0].hashes != all[$0 + 1].hashes }
        // Versions with equal hashes can differ in their indexes, and the store has those of `start`.
        return [start] + distinct.dropFirst().map { all[$0] }
    }

    /// The index of the shipped version to migrate to first, for a store whose own version is no longer shipped. It is
    /// the first that a mapping leads to, or else the one that keeps the most data. Ties go to the oldest, so that no
    /// later mapping is skipped. Inference never picks a version that the store has already migrated past.
    private func entry(for start: ModelVersion, before target: Int) -> Int {
        if let mapped = (0...target).first(where: { !mappings(from: start, to: versions[$0]).isEmpty }) {
            return mapped
        }
        let passed = (0..<target).last { formerVersions.contains(versions[$0].schema.versionChecksum) } ?? -1
        let legs = (passed + 1...target).map { (index: $0, leg: MigrationLeg(from: start, to: versions[$0])) }
        // A model that was edited in place is nearest to its own later state, and must not take a mapping twice.
        let costs = legs.map { index, leg in
            (leg.isInferable ? -Self.kept(by: [leg]).count : 1, isAutomatic ? leg.difference.changes.count : 0, index)
        }
        return costs.min(by: <)?.2 ?? target
    }

    /// The mappings that cover this step alone, followed by the partial ones if they cover it together.
    private func mappings(from source: ModelVersion, to destination: ModelVersion) -> [NamedMapping] {
        let passes = passes(from: source, to: destination)
        return mappings.filter { $0.maps(from: source, to: destination) }
            + (!passes.isEmpty && passes.whole.maps(from: source, to: destination) ? passes : [])
    }

    /// The partial mappings of a multi-pass migration: each fits this step, but covers only some of the entities.
    private func passes(from source: ModelVersion, to destination: ModelVersion) -> [NamedMapping] {
        mappings.filter { mapping in
            mapping.fits(from: source, to: destination) && !versions.contains { mapping.maps(from: source, to: $0) }
        }
    }

    private func requireWhole(_ passes: [NamedMapping], from source: ModelVersion, to destination: ModelVersion) throws
    {
        guard !passes.isEmpty, !passes.whole.maps(from: source, to: destination) else { return }
        let mapped = passes.whole.definition.entities.compactMap(\.destinationName)
        let missing = Set(destination.hashes.keys).subtracting(destination.abstractNames).subtracting(mapped)
        throw ErrorCode.missingMappingModel.error(
            "From \(source.name) to \(destination.name), \(passes.whole.name) would leave out "
                + "\(missing.isEmpty ? "some entities" : missing.sorted().joined(separator: ", ")). "
                + "Add the entity mappings, or name every pass of the step.")
    }

    /// The mappings that start at this position, and where they end. Nil if there are none. The one that spans the most
    /// versions wins, since it was written to replace those within its span.
    private func mappings(from position: Int, in chain: [ModelVersion]) throws -> (end: Int, [NamedMapping])? {
        let source = chain[position]
        let options = (position + 1..<chain.count).map { (end: $0, found: mappings(from: source, to: chain[$0])) }
            .filter { !$0.found.isEmpty }
        for (end, found) in options.reversed() {
            let chosen = preferred.flatMap { name in found.filter { $0.name == name } }
            try requireWhole(chosen, from: source, to: chain[end])
            if !chosen.isEmpty { return (end, chosen) }
        }
        guard let (end, found) = options.last else {
            if isAutomatic, MigrationLeg(from: source, to: chain[chain.count - 1]).losses.isEmpty { return nil }
            try refuseOutdatedMapping(from: source)
            // A mapping whose destination also fits the source version belongs to an earlier step.
            let partial = passes(from: source, to: chain[position + 1]).filter { !$0.fits(from: source, to: source) }
            try requireWhole(partial, from: source, to: chain[position + 1])
            return nil
        }
        // A mapping that starts within this one and ends beyond it would be skipped.
        let overlapping = chain[position + 1..<end].flatMap { inner in
            chain[(end + 1)...].flatMap { mappings(from: inner, to: $0) }
        }
        let isCovered = chain[(end + 1)...].contains { !mappings(from: chain[end], to: $0).isEmpty }
        let rivals = found + (isCovered ? [] : overlapping)
        guard rivals.count == 1 else {
            throw ErrorCode.migration.error(
                "There is more than one mapping model for the step from \(source.name) to \(chain[end].name): "
                    + "\(rivals.map(\.name).joined(separator: ", ")). "
                    + (isAutomatic ? "Remove all but one, or choose with ModelVersions." : "Choose by name."))
        }
        return (end, found)
    }

    /// Throws if a mapping starts at `source` but ends at no known version. That happens when a model is edited after
    /// its mapping was made, and inference would then silently replace the mapping.
    private func refuseOutdatedMapping(from source: ModelVersion) throws {
        let concrete = source.schema.entities.filter { !$0.definition.isAbstract }.map(\.name)
        for mapping in mappings {
            let definition = mapping.definition
            guard definition.fitsSource(source.hashes),
                Set(definition.entities.map(\.sourceName)).isSuperset(of: concrete),
                !versions.contains(where: { mapping.maps(from: source, to: $0) }),
                !versions.contains(where: { definition.fitsDestination($0.hashes) })
            else { continue }
            throw ErrorCode.missingMappingModel.error(
                "The mapping model \(mapping.name) starts at \(source.name), but ends at no version of the model. "
                    + "Refresh it in Xcode, or remove it if inference may take its place.")
        }
    }

    /// The inferred legs through these versions. They go version by version, as for a user who installed every update,
    /// unless one direct leg keeps more data.
    private func inferred(_ run: ArraySlice<ModelVersion>) throws -> [MigrationLeg] {
        guard let first = run.first, let last = run.last, run.count > 1 else { return [] }
        let leap = MigrationLeg(from: first, to: last)
        var legs: [MigrationLeg] = []
        var position = run.startIndex
        while position < run.endIndex - 1 {
            let ahead = (position + 1..<run.endIndex).lazy.map { [position] in
                (end: $0, leg: MigrationLeg(from: run[position], to: run[$0]))
            }
            guard let (end, leg) = ahead.first(where: \.leg.isInferable) else {
                if !leap.isInferable { try ahead.first?.leg.requireInferable() }
                return [leap]
            }
            legs.append(leg)
            position = end
        }
        let (byLeap, bySteps) = (Self.kept(by: [leap]), Self.kept(by: legs))
        return leap.isInferable && byLeap.isSuperset(of: bySteps) && (isAutomatic || byLeap != bySteps) ? [leap] : legs
    }

    /// The first version's entities, and the properties of each, that reach the last.
    private static func kept(by legs: [MigrationLeg]) -> Set<[Int]> {
        var kept: Set<[Int]> = []
        for first in legs.first?.source.schema.entities ?? [] {
            var entity: Entity? = first
            var properties = first.properties.filter(\.isStored).map { (id: $0.id, now: $0) }
            for difference in legs.map(\.difference) {
                guard let current = entity else { break }
                properties = properties.compactMap { id, now in
                    difference.successor(of: now, in: current).map { (id, $0) }
                }
                entity = difference.successor(of: current)
            }
            if entity != nil { kept.formUnion([[first.index]] + properties.map { [first.index, $0.id] }) }
        }
        return kept
    }
}
