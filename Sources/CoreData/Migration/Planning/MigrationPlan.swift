import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The steps that take one store to a version of its model. This is an addition to Apple's API.
///
/// `ModelVersions` makes it. Print it to see the steps, and the data that they would drop.
public struct MigrationPlan: CustomStringConvertible {
    /// The way from one version to another.
    public struct Step: Sendable {
        /// One of `ModelVersions.names`, or a phrase for a version that only the store itself has.
        public let sourceVersion: String
        /// One of `ModelVersions.names`.
        public let destinationVersion: String
        /// Empty for a step that is inferred.
        public let mappingNames: [String]
        /// A sentence or a phrase for each entity or property whose data do not reach the destination.
        public let droppedData: [String]
        /// A sentence for each change that the store's data may not allow.
        public let conditions: [String]
        /// The policy classes that its mappings name.
        package let policyNames: [String]
    }

    /// The store that `run(progress:)` migrates.
    public let storeURL: URL
    /// Empty when the store needs no migration.
    public let steps: [Step]

    private let legs: [MigrationLeg]
    private let request: StoreRequest

    init(_ legs: [MigrationLeg], for request: StoreRequest) throws {
        self.legs = legs
        self.request = request
        storeURL = try request.server == nil ? request.file() : request.address()
        steps = legs.map(Step.init)
    }

    /// For people: each step, the data that it drops, and what it needs of the data. The wording may change.
    public var description: String { steps.isEmpty ? "The store needs no migration." : lines().joined(separator: "\n") }

    /// - Parameter isDone: Whether to tell what has happened, and not what would.
    package func lines(isDone: Bool = false) -> [String] {
        steps.enumerated().flatMap { count, step -> [String] in
            let names = step.mappingNames.joined(separator: " and ")
            let way = names.isEmpty ? "inferred" : "with the mapping \(names)"
            let dropped = step.droppedData.map { "   \(isDone ? "dropped" : "drops"): \($0)" }
            let needed = isDone ? [] : step.conditions.map { "   needs: \($0)" }
            return ["\(count + 1). \(step.sourceVersion) to \(step.destinationVersion), \(way)"] + dropped + needed
        }
    }

    /// Takes all the steps or none, while other writers wait. If another process has just done so, that is no error.
    ///
    /// - Parameter progress: Is given the part that is done, from 0 to 1. It cancels the migration by throwing.
    /// - Throws: An error that names the cause, or the one that `progress` threw. The store is then as it was.
    public func run(progress: @escaping (Double) throws -> Void = { _ in }) throws {
        guard try !attempt(progress: progress),
            try request.storedVersion()?.hashes != legs.last?.destination.hashes
        else { return }
        throw try request.error(
            .migration, "The store has been migrated to another version since the plan was made. Make a new plan.")
    }

    /// False if the store is no longer at the first step's version.
    func attempt(progress: @escaping (Double) throws -> Void) throws -> Bool {
        guard let first = legs.first else { return true }
        return try request.migrate(legs.map(\.step), from: first.source.schema, progress: progress)
    }
}

extension MigrationPlan.Step {
    fileprivate init(_ leg: MigrationLeg) {
        sourceVersion = leg.source.name
        destinationVersion = leg.destination.name
        mappingNames = leg.mappings.map(\.name)
        policyNames = Set(leg.mappings.flatMap(\.definition.entities).compactMap(\.customPolicyName)).sorted()
        let changes = leg.mappings.isEmpty ? leg.difference.changes : []
        conditions = changes.filter { $0.effect == .depends }.map(\.description)
        droppedData =
            leg.mappings.isEmpty
            ? changes.filter { $0.effect == .drops }.map(\.description)
            : leg.mappings.whole.model.droppedData(from: leg.source.schema, to: leg.destination.schema)
    }
}
