import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema

/// The one model that a path stands for: a model's current version, the version that it names, or a store's own.
struct ModelOperand {
    /// For a report.
    let name: String
    let schema: Schema
    private(set) var lineage: ModelLineage = ModelLineage()

    /// - Parameter fallback: A model in which to look for the version of a store that holds none.
    init(path: String, key: EncryptionKey?, fallback: String? = nil) throws {
        let url = try StoreFile.locate(path)
        guard !url.isFileURL || url.isRegularFile && !url.isModel else {
            let file = try ModelFile(at: url)
            try file.requireSoundMark(otherwise: "name one version's .xcdatamodel or .mom")
            name = file.current.name
            schema = try Schema(file.current.load(), file: file.current.url)
            lineage = ModelLineage(earlier: { file.earlierDefinitions.map(\.entityHashes.versionChecksum) })
            return
        }
        let store = try StoreFile(path: path, keyIfNeeded: key)
        var candidate = try? store.nearestModel(in: nil)
        if candidate?.fits != true, let fallback, try StoreFile.locate(fallback).isModel {
            candidate = try store.nearestModel(in: fallback)
        }
        guard let model = candidate, model.fits else {
            throw ErrorCode.missingSourceModel.error(
                at: url, "The store holds no model that fits it. Name the version of the model that wrote it instead.")
        }
        name = "the model of \(StoreFile.shortName(of: path))"
        schema = try Schema(model.definition, file: model.version?.url ?? url)
        lineage = ModelLineage(earlier: { [former = store.metadata.formerVersions] in former })
    }
}
