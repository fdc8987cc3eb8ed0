import CoreData
import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema

/// What `migrate` was asked for, and the checks that keep a slip from costing data.
struct MigrationRequest {
    let storePath: String
    let keySource: KeySource
    let modelPath: String
    let version: String?
    let mappingPaths: [String]
    let preferredMappings: [String]
    let isDryRun: Bool

    /// - Parameter note: Is given what the user should know of the plan.
    func plan(note: (String) -> Void) throws -> (plan: MigrationPlan, target: String) {
        let store = try StoreFile(path: storePath, key: keySource.read())
        // SwiftData has no model files, so a store of the new version stands for its model.
        if SQLiteFile.isDatabase(at: URL(fileURLWithPath: modelPath)) {
            let model = try ModelOperand(path: modelPath, key: nil)
            guard version == nil, mappingPaths.isEmpty, preferredMappings.isEmpty else {
                throw ErrorCode.migration.error(
                    "A store holds one version and no mappings. Leave out the other options.")
            }
            guard !store.metadata.formerVersions.contains(model.schema.versionChecksum) else {
                throw ErrorCode.migration.error(at: store.url, "The store is of a later version than \(model.name).")
            }
            let versions = try ModelVersions([NSManagedObjectModel(model.schema.definition)])
            return (try Self.plan(for: store, to: versions.currentName, among: versions), model.name)
        }
        let given = try ModelFile(at: URL(fileURLWithPath: modelPath))
        if version == nil { try given.requireSoundMark(otherwise: "pass --to") }
        // One version is taken with its siblings, or the mappings between those would be passed over.
        let url =
            given.current.bundle ?? (given.versions.count > 1 ? URL(fileURLWithPath: modelPath) : given.current.url)
        let home = url.standardizedFileURL.deletingLastPathComponent()
        let folders = mappingPaths.isEmpty ? [home] : mappingPaths.map { URL(fileURLWithPath: $0) }
        let mappings = try folders.flatMap(MappingSearch().files(in:))
        var versions = try ModelVersions(contentsOf: url, mappingFolders: mappings)
        versions.preferredMappings = preferredMappings

        let target = version ?? given.current.name
        let later = versions.names.drop { $0 != target }.dropFirst()
        let hashes = try versions.names.map { try versions.model(named: $0).entityVersionHashesByName }
        let fitting = zip(versions.names, hashes).filter { $1 == store.metadata.entityHashes }.map(\.0)
        // A version that the model puts after the store's may repeat an earlier one.
        let isForward = versions.names.prefix { $0 != target }.contains(where: fitting.contains)
        let checksum = try versions.model(named: target).versionChecksum
        let isBack = fitting.contains(where: later.contains) || store.metadata.formerVersions.contains(checksum)
        if version == nil, isBack, !isForward, !fitting.contains(target) {
            throw ErrorCode.migration.error(
                at: store.url,
                "The store is at \(fitting.first ?? "a version of its own"), which is later than \(target). "
                    + "To take it back, pass --to \"\(target)\".")
        }
        if version == nil, let last = later.last {
            note("The model has a later version than \(target). To go there, pass --to \"\(last)\".")
        }
        if mappingPaths.isEmpty, !fitting.contains(target) {
            try refuseMappings(around: home, besides: mappings, for: url)
        }
        let plan = try Self.plan(for: store, to: target, among: versions)
        // Numbers tell which version is the newest. Other names, such as "Notes original", do not.
        let isAmbiguous = given.isCurrentGuessed && Set(versions.names.map { $0.filter(\.isLetter) }).count > 1
        if version == nil, isAmbiguous, !isDryRun, plan.steps.contains(where: { !$0.droppedData.isEmpty }) {
            throw ErrorCode.migration.error(
                "The model marks no version as the current one, and going to the last would drop data. "
                    + "To go there, pass --to \"\(target)\".")
        }
        if let unused = preferredMappings.first(where: { !plan.steps.flatMap(\.mappingNames).contains($0) }),
            !plan.steps.isEmpty
        {
            note("The mapping \(unused) fits no step of this migration, and is not used.")
        }
        if plan.steps.contains(where: { $0.mappingNames.isEmpty && !$0.droppedData.isEmpty }) {
            let places = folders.map(\.path).joined(separator: " or ")
            note("A step that drops data is inferred, since there is no mapping model for it in \(places).")
        }
        return (plan, target)
    }

    private static func plan(for store: StoreFile, to target: String, among versions: ModelVersions) throws
        -> MigrationPlan
    {
        do {
            return try versions.plan(forStoreAt: store.url, to: target, options: store.key?.storeOptions)
        } catch let error as NSError where error.code == ErrorCode.migration.rawValue {
            throw ErrorCode.migration.error(
                "\(error.localizedDescription) Pass --mapping NAME, or repeat it to run several in turn.")
        }
    }

    /// A mapping elsewhere in the project may be the app's, or a test's. Neither taking nor leaving it is safe.
    private func refuseMappings(around home: URL, besides known: [URL], for model: URL) throws {
        let names = Set(known.map { $0.deletingPathExtension().lastPathComponent })
        let versions = try ModelFile(at: model).versions.compactMap { try? $0.load() }
        let hashes = versions.map(\.entityHashes)
        let strays = try MappingSearch().files(around: home).compactMap { try? MappingFile(at: $0) }.filter { file in
            let definition = file.definition(among: versions)
            return !names.contains(file.name) && !definition.destinationHashes.isEmpty
                && hashes.contains(where: definition.fitsDestination)
        }
        guard !strays.isEmpty else { return }
        throw ErrorCode.missingMappingModel.error(
            "There are mapping models for this model outside its folder: "
                + "\(strays.map(\.url.path).joined(separator: ", ")). Pass --mappings with each folder to use.")
    }
}
