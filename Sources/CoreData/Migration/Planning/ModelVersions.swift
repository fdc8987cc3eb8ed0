import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// The versions of a model and the mapping models between them, which together migrate a store from any old version.
///
/// This is an addition to Apple's API. A container migrates a store as it opens it. Use this type before opening the
/// store to see the plan, to report progress, or to choose the version. `migrateStore(at:to:options:progress:)` plans
/// and migrates in one call.
///
/// ```swift
/// let plan = try ModelVersions(named: "Staff").plan(forStoreAt: url)
/// print(plan)  // Shows each step, and the data that it drops.
/// try plan.run { fraction in print(fraction) }  // Throw from the closure to cancel.
/// ```
///
/// It needs no context or queue, and a migration blocks the calling thread until it has finished. Other writers to the
/// store wait meanwhile, up to their timeout.
///
/// All steps run in one transaction, so an error or a cancellation leaves the store at its old version. The usual codes
/// are:
///
/// - `NSMigrationMissingSourceModelError`: the store's version of the model cannot be found.
/// - `NSMigrationMissingMappingModelError`: a step has no mapping model, and none can be inferred.
/// - `NSMigrationError`: the stored data do not allow a change, or a mapping or its policy failed.
/// - `NSMigrationConstraintViolationError`: two objects break a new uniqueness constraint.
public struct ModelVersions {
    /// The names of the mapping models to take where there are several for one step. If more than one is named for a
    /// step, they all run, in this order.
    public var preferredMappings: [String] = []

    private let versions: [ModelVersion]
    private let current: Int
    /// Nil for versions that were built in code.
    private var file: ModelFile?
    private var mappings: [NamedMapping]

    /// Reads the model of this name, and the mapping models, from the program's resources.
    public init(named name: String) throws { try self.init(contentsOf: ModelLocator.requireURL(forModelNamed: name)) }

    /// Reads a model's versions, which follow each other in the natural order of their names.
    ///
    /// - Parameters:
    ///   - url: An `.xcdatamodeld`, `.momd`, `.xcdatamodel` or `.mom`.
    ///   - mappingFolders: Where to look for mapping models, at any depth. Nil stands for the folder that holds the
    ///     model, and the program's resources.
    public init(contentsOf url: URL, mappingFolders: [URL]? = nil) throws {
        let file = try ModelFile(at: url)
        let readable = file.versions.filter { !$0.isXcode3Binary || $0 == file.current }
        versions = try readable.map { ModelVersion(name: $0.name, schema: try Schema($0.load(), file: $0.url)) }
        current = readable.firstIndex(of: file.current) ?? 0
        mappings = try NamedMapping.all(
            in: mappingFolders ?? ModelLocator.mappingFolders(for: [file]), searchesDeep: mappingFolders != nil,
            among: versions)
        self.file = file
    }

    /// Takes versions that were built in code, oldest first. They are named "1", "2" and so on, and the last is current.
    public init(_ models: [NSManagedObjectModel]) throws {
        guard !models.isEmpty else { throw ErrorCode.general.error("A model needs at least one version.") }
        versions = try models.enumerated().map { try ModelVersion($1, name: String($0 + 1)) }
        (current, mappings) = (models.count - 1, [])
    }

    /// Oldest first.
    public var names: [String] { versions.map(\.name) }

    /// The version that the model marks as current.
    public var currentName: String { versions[current].name }

    /// A new model of one version, or for nil of the current one.
    public func model(named name: String? = nil) throws -> NSManagedObjectModel {
        let model = try versions[index(of: name)].makeModel()
        let named = try file?.versions.first { $0.name == name }.map { try ModelFile(at: $0.url) }
        model.files = ModelFiles([named ?? file].compactMap(\.self))
        return model
    }

    /// Adds a mapping model that was built in code. Its entity mappings need the version hashes of their entities.
    public mutating func add(_ mapping: NSMappingModel, named name: String) throws {
        let mapping = NamedMapping(name: name, model: mapping)
        let fits = versions.contains { source in
            versions.contains { mapping.maps(from: source, to: $0) || mapping.fits(from: source, to: $0) }
        }
        guard fits else {
            throw ErrorCode.missingMappingModel.error(
                "The mapping model \(name) is for no two versions of the model. Check its entities' version hashes.")
        }
        mappings.append(mapping)
    }

    /// Finds the way to a version, or for nil to the current one, without changing the store. Where there is no store
    /// yet, the plan is empty.
    ///
    /// A store goes back to an earlier version only if that is named.
    ///
    /// - Parameters:
    ///   - url: A SQLite store's file, or the `postgres://` URL of a store on a server.
    ///   - version: One of `names`.
    ///   - options: Those with which the store is opened.
    /// - Throws: An error that names the step which is impossible or has several mappings, and says why.
    public func plan(forStoreAt url: URL, to version: String? = nil, options: [AnyHashable: Any]? = nil) throws
        -> MigrationPlan
    {
        let target = try index(of: version)
        let checksums = versions.map(\.schema.versionChecksum)
        let request = try StoreRequest(type: NSSQLiteStoreType, url: url, options: options).remembering(
            ModelLineage(
                earlier: { Array(checksums[..<target]) }, later: version == nil ? [] : Array(checksums[(target + 1)...])
            ))
        for name in preferredMappings where !mappings.contains(where: { $0.name == name }) {
            let hint = Suggestion.sentence(for: name, among: mappings.map(\.name))
            throw ErrorCode.missingMappingModel.error("There is no mapping model named \"\(name)\".\(hint)")
        }
        guard let stored = try request.storedVersion(), stored.hashes != versions[target].hashes else {
            return try MigrationPlan([], for: request)
        }
        let shipped =
            versions[...target].last { $0.hashes == stored.hashes } ?? versions.first { $0.hashes == stored.hashes }
        // A server's tables follow the store's own model, indexes included.
        let schema = request.server == nil ? shipped?.schema ?? stored.model?.schema : stored.model?.schema
        guard let schema, let name = (shipped ?? stored.model)?.name else { throw try request.missingSourceError() }
        if version == nil {
            try request.refuseSuspectModel(model())
            let isLater =
                checksums[target...].contains(stored.checksum) && !checksums[..<target].contains(stored.checksum)
            if isLater || stored.hasLeft(checksums[target], order: Array(checksums[...target])) {
                throw try request.returnError()
            }
        }
        let finder = RouteFinder(
            versions: versions, mappings: mappings, preferred: preferredMappings,
            formerVersions: stored.metadata.formerVersions)
        let legs = try finder.route(from: ModelVersion(name: name, schema: schema), to: target)
        if version == nil || shipped == nil { try request.refuseUnrelatedModels(in: legs) }
        return try MigrationPlan(legs, for: request)
    }

    /// Makes the plan for a store and runs it.
    ///
    /// - Parameter progress: Is given the part that is done, from 0 to 1. It cancels the migration by throwing.
    /// - Returns: The plan that was run.
    /// - Throws: An error that names the cause. The store is then as it was.
    @discardableResult
    public func migrateStore(
        at url: URL, to version: String? = nil, options: [AnyHashable: Any]? = nil,
        progress: @escaping (Double) throws -> Void = { _ in }
    ) throws -> MigrationPlan {
        while true {
            let plan = try plan(forStoreAt: url, to: version, options: options)
            if try plan.attempt(progress: progress) { return plan }
        }
    }

    private func index(of name: String?) throws -> Int {
        guard let name else { return current }
        if let index = names.firstIndex(of: name) { return index }
        throw ErrorCode.general.error(
            "The model has no version named \"\(name)\". Its versions are: \(names.joined(separator: ", ")).")
    }
}
