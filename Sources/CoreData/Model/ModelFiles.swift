import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// The files that a model was loaded or merged from. Its other versions and its mapping models are looked for there.
struct ModelFiles: Sendable {
    /// Empty for a model that was built in code.
    let parts: [ModelFile]

    init(_ parts: [ModelFile] = []) { self.parts = parts }

    /// The bundle whose current version is not marked, if there is one.
    var unmarkedBundle: URL? { parts.first(where: \.isCurrentGuessed)?.current.url.deletingLastPathComponent() }

    /// The checksums of the earlier versions, oldest first. Of a merged model, one part at a time is earlier.
    var earlierChecksums: [String] {
        parts.indices.flatMap { index in
            parts[index].earlierDefinitions.compactMap { try? merging($0, at: index).entityHashes.versionChecksum }
        }
    }

    /// The whole model, with another version in place of one part.
    func merging(_ version: ModelDefinition, at index: Int) throws -> ModelDefinition {
        try ModelDefinition.merging(parts.indices.map { try $0 == index ? version : parts[$0].current.load() })
    }
}
